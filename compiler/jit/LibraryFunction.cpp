#include "runtime/CallMaker.h"
#include "runtime/Numbers.h"
#include "tally/Library.h"

#include <atomic>

using namespace tally;

namespace {

/// The kernels of one name, for each type and each accumulator or none.
struct Family {
  std::string name;
  std::atomic<const Kernel *> kernels[dtypes.size()][dtypes.size() + 1] = {};
};

} // namespace

[[gnu::cold]] static std::span<Family> makeFamilies() {
  std::vector<std::string> names = Kernel::libraryNames();
  // Never destroyed, so that a call from a static's destructor still works.
  std::span families(new Family[names.size()], names.size());
  for (size_t i = 0; i < names.size(); ++i)
    families[i].name = names[i];
  return families;
}

/// Null if there is no such family or type.
static std::atomic<const Kernel *> *findSlot(std::string_view name, DType dtype,
                                             std::optional<DType> accumulator) {
  static const std::span<Family> families = makeFamilies();
  if (!isKnown(dtype) || (accumulator && !isKnown(*accumulator)))
    return nullptr;
  for (Family &family : families)
    if (family.name == name)
      return &family.kernels[size_t(dtype)][accumulator ? size_t(*accumulator)
                                                        : dtypes.size()];
  return nullptr;
}

[[gnu::cold, gnu::noinline]] static const Kernel &
build(std::string_view name, DType dtype, std::optional<DType> accumulator) {
  for (DType type : {dtype, accumulator.value_or(dtype)})
    if (!isKnown(type))
      throw Error(std::string(name) + ": " + std::to_string(int(type)) +
                  " is no DType");
  // This throws if there is no such family. Of threads that race, one wins.
  auto built = std::make_unique<Kernel>(
      Kernel::fromLibrary(std::string(name), dtype, accumulator));
  const Kernel *kept = nullptr;
  if (findSlot(name, dtype, accumulator)
          ->compare_exchange_strong(kept, built.get()))
    return *built.release();
  return *kept;
}

const Kernel &LibraryFunction::of(DType dtype,
                                  std::optional<DType> accumulator) const {
  std::atomic<const Kernel *> *slot = findSlot(name, dtype, accumulator);
  const Kernel *kept = slot ? slot->load() : nullptr;
  return kept ? *kept : build(name, dtype, accumulator);
}

const Kernel &LibraryFunction::pick(std::span<const Argument> arguments,
                                    std::source_location where) const try {
  std::optional<DType> dtype = detail::CallMaker::findDataType(arguments);
  if (!dtype)
    throw Error(std::string(name) + ": the call has no array or list");
  return of(*dtype);
} catch (const Error &error) {
  detail::blame(where, error);
}
