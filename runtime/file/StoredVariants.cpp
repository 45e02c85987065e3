#include "runtime/file/StoredVariants.h"

#include "runtime/file/FormText.h"
#include "runtime/file/Remix.h"
#include "runtime/file/Validate.h"

#include <algorithm>

using namespace tally;

StoredVariants::StoredVariants(std::string fileName,
                               std::vector<Executable> executables)
    : fileName(std::move(fileName)), executables(std::move(executables)) {
  std::ranges::sort(
      this->executables, std::greater(), [](const Executable &executable) {
        return std::pair(architectureOf(executable.target).value_or(0),
                         executable.features.size());
      });
}

const Signature &StoredVariants::signature() const {
  return executables.front().signature;
}

const std::string &StoredVariants::text() const {
  return executables.front().source;
}

bool StoredVariants::hasCodeFor(RowKind kind) const {
  return std::ranges::any_of(executables, [&](const Executable &executable) {
    return std::ranges::any_of(executable.variants, [&](const Variant &code) {
      return code.form.kind == kind;
    });
  });
}

/// A GPU also runs the PTX of earlier ones.
static bool runsOn(const Executable &executable, const std::string &target) {
  std::optional<unsigned> needed = architectureOf(executable.target);
  return executable.target == target ||
         (needed && needed <= architectureOf(target));
}

// A file's code is for the default class of sizes, so the form alone decides.
const Variant &StoredVariants::find(const std::string &target,
                                    const FeatureTest &hasFeature,
                                    const RowForm &form) const {
  if (target != "cpu" && !architectureOf(target))
    fail("cannot run on " + target + ": an executable is for CPUs and GPUs");
  if (std::ranges::none_of(executables, [&](const Executable &executable) {
        return runsOn(executable, target);
      }))
    fail("has no code for " + target + "; compile it with --target " + target);

  std::string lacking;
  bool hasForm = false;
  for (const Executable &executable : executables) {
    if (!runsOn(executable, target))
      continue;
    auto found =
        std::ranges::find_if(executable.variants, [&](const Variant &variant) {
          hasForm |= formatForm(variant.form) == formatForm(form);
          return suits(variant.form, form);
        });
    if (found == executable.variants.end())
      found = std::ranges::find_if(
          executable.variants, [&](const Variant &variant) {
            return suitsRemixed(signature(), variant.form, form);
          });
    if (found == executable.variants.end())
      continue;
    lacking.clear();
    for (const std::string &feature : executable.features)
      if (!hasFeature(feature))
        lacking += (lacking.empty() ? "" : ", ") + feature;
    if (lacking.empty())
      return *found;
  }

  if (!lacking.empty())
    fail("needs a CPU with " + lacking +
         "; compile it on this machine, or with --target x86-64-v3");
  if (hasForm)
    fail("has no code for addresses so little aligned; compile it without "
         "--alignment");
  fail("has no code for this kind of call on " + target +
       "; compile it with --form '" + formatForm(form) + "'");
}

std::unique_ptr<PlanRunner> StoredVariants::load(Device &device,
                                                 const VariantKey &key,
                                                 const BoundCall &) const {
  auto hasFeature = [&](std::string_view feature) {
    return DeviceImpl::of(device).hasFeature(feature);
  };
  const Variant &variant = find(device.target(), hasFeature, key.form);
  return variant.form.mixes == key.form.mixes
             ? loadRunner(device, variant)
             : loadRemixed(device, signature(), variant, key.form);
}

std::string StoredVariants::emit(const std::string &target,
                                 const VariantKey &key, const BoundCall &,
                                 Format format) const {
  if (format != Format::Assembly || !architectureOf(target))
    fail("is already compiled, so it can show only its source and its PTX");
  return find(target, [](std::string_view) { return true; }, key.form).code;
}

void StoredVariants::fail(const std::string &message) const {
  throw Error(fileName + ": " + describeKernel(signature()) + " " + message);
}
