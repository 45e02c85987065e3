#include "tools/tally/Jobs.h"

#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally::formats;

namespace tally::cli {

using Settings = std::map<std::string, std::string>;

static void checkHasPartners(const TensorFile &file, const TensorFile &other) {
  for (const Tensor &tensor : file.tensors)
    if (!other.find(tensor.name))
      fail("{0}: has no tensor of that name in {1} to pair with",
           file.locate(tensor.name), printable(other.path));
}

static void checkFiles(llvm::ArrayRef<TensorFile> files) {
  if (files.empty())
    fail("run needs a .npy or .safetensors file for each tensor argument");
  for (const TensorFile &file : files) {
    if (!file.unreadable.empty())
      fail("{0}", file.explain(file.unreadable.front()));
    if (file.tensors.empty())
      fail("{0}: holds no tensors", printable(file.path));
  }
  const TensorFile &first = files.front();
  for (const TensorFile &file : files.drop_front()) {
    if (file.isList != first.isList)
      fail("cannot pair {0} with {1}: give only .npy or only .safetensors",
           printable(first.path), printable(file.path));
    if (file.isList) {
      checkHasPartners(first, file);
      checkHasPartners(file, first);
    }
  }
}

static std::vector<std::string> argumentNames(const Signature &signature,
                                              bool ofTensors) {
  std::vector<std::string> names;
  for (const Parameter &argument : signature.arguments)
    if (argument.isTensor == ofTensors)
      names.push_back(argument.name);
  return names;
}

/// Checks a setting that names no argument of the kernel.
static void checkOtherSetting(const Signature &signature, bool isList,
                              llvm::StringRef name, llvm::StringRef value) {
  if (name == "each") {
    Scalar each =
        withContext(name, [&] { return parseScalar(value, DType::Bool); });
    if (isList && !each.bits)
      fail("each=false, one result for a whole list, is not supported: each "
           "tensor gets its own result");
    return;
  }
  if (name == "axis" || name == "offsets")
    fail("{0}= is not supported: a kernel covers all of each tensor", name);
  if (name == "dtype" || name == "shape")
    fail("run does not take {0}=; it reads that from the data", name);
  if (name == "accumulator")
    fail("accumulator= is for library kernels; a .mlir file states its types");
  std::vector<std::string> scalars = argumentNames(signature, false);
  fail("{0} has no argument '{1}'; {2}", signature.name, name,
       scalars.empty() ? "it takes no scalars"
                       : "its scalars are: " + llvm::join(scalars, ", "));
}

/// The checks that do not depend on element types.
static void checkUsage(const Signature &signature,
                       llvm::ArrayRef<TensorFile> files,
                       const Settings &settings) {
  std::vector<std::string> tensors = argumentNames(signature, true);
  std::vector<std::string> scalars = argumentNames(signature, false);
  for (const auto &[name, value] : settings) {
    if (llvm::is_contained(tensors, name))
      fail("argument '{0}' is a tensor: give its file without {0}=", name);
    if (!llvm::is_contained(scalars, name))
      checkOtherSetting(signature, files.front().isList, name, value);
  }
  if (files.size() != tensors.size())
    fail("{0} takes {1} ({2}), but was given {3}", signature.name,
         countOf(tensors.size(), "file"), llvm::join(tensors, ", "),
         files.size());
  for (const Parameter &argument : signature.arguments)
    if (!argument.isTensor && !argument.defaultBits &&
        !settings.contains(argument.name))
      fail("{0} needs argument '{1}': add {1}=VALUE", signature.name,
           argument.name);
}

static HostOperand scalarFor(const Parameter &argument,
                             const Settings &settings) {
  auto setting = settings.find(argument.name);
  if (setting == settings.end())
    return Omitted{};
  return withContext("argument " + quote(argument.name), [&] {
    return parseScalar(setting->second, argument.dtype);
  });
}

/// `lead` is a tensor of the first file, which the others must match.
static const Tensor &tensorFor(const Parameter &argument,
                               const TensorFile &file, const Tensor &lead) {
  const Tensor &tensor =
      file.isList ? *file.find(lead.name) : file.tensors.front();
  if (tensor.dtype != argument.dtype)
    fail("{0}: holds {1}, but argument '{2}' takes {3}",
         file.locate(tensor.name), nameOf(tensor.dtype), argument.name,
         nameOf(argument.dtype));
  if (tensor.shape != lead.shape)
    fail("{0}: has the shape {1}, but argument '{2}' needs the first file's, "
         "{3}",
         file.locate(tensor.name), formatShape(tensor.shape), argument.name,
         formatShape(lead.shape));
  return tensor;
}

std::vector<Job> planJobs(KernelFamily &family,
                          llvm::ArrayRef<TensorFile> files,
                          const Settings &settings) {
  checkFiles(files);
  std::vector<Job> jobs;
  for (const Tensor &lead : files.front().tensors) {
    // The types of a library kernel come from this tensor, so errors name it.
    std::string place = files.front().locate(lead.name);
    Kernel kernel =
        withContext(place, [&] { return family.forType(lead.dtype); });
    if (jobs.empty())
      checkUsage(kernel.signature(), files, settings);

    std::vector<HostOperand> arguments;
    const TensorFile *nextFile = files.begin();
    for (const Parameter &argument : kernel.signature().arguments) {
      if (argument.isTensor)
        arguments.emplace_back(tensorFor(argument, *nextFile++, lead));
      else
        arguments.push_back(
            withContext(place, [&] { return scalarFor(argument, settings); }));
    }
    jobs.push_back({lead.name, kernel, std::move(arguments)});
  }
  return jobs;
}

} // namespace tally::cli
