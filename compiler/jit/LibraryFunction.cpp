#include "runtime/CallMaker.h"
#include "runtime/Numbers.h"
#include "tally/Library.h"

#include <algorithm>
#include <atomic>
#include <bitset>

using namespace tally;

namespace {

/// The kernels of one name, for each type and each accumulator or none.
struct Family {
  std::string name;
  std::atomic<const Kernel *> kernels[dtypes.size()][dtypes.size() + 1] = {};
};

} // namespace

static Family *findFamily(std::string_view name) {
  // Never destroyed, so that a call from a static's destructor still works.
  static auto *const table = [] {
    std::vector<std::string> names = Kernel::libraryNames();
    auto *families = new std::vector<Family>(names.size());
    for (size_t i = 0; i < names.size(); ++i)
      (*families)[i].name = names[i];
    return families;
  }();
  auto found = std::ranges::find(*table, name, &Family::name);
  return found == table->end() ? nullptr : &*found;
}

static size_t indexOf(DType dtype, std::string_view kernel) {
  if (!isKnown(dtype))
    throw Error(std::string(kernel) + ": " + std::to_string(int(dtype)) +
                " is no DType");
  return size_t(dtype);
}

const Kernel &LibraryFunction::of(DType dtype,
                                  std::optional<DType> accumulator) const {
  Family *family = findFamily(name);
  size_t row = indexOf(dtype, name);
  size_t column = accumulator ? indexOf(*accumulator, name) : dtypes.size();
  const Kernel *kept = family ? family->kernels[row][column].load() : nullptr;
  if (kept)
    return *kept;

  // This throws if there is no such family. Of threads that race, one wins.
  auto built = std::make_unique<Kernel>(
      Kernel::fromLibrary(std::string(name), dtype, accumulator));
  if (family->kernels[row][column].compare_exchange_strong(kept, built.get()))
    return *built.release();
  return *kept;
}

/// The narrowest type that holds all members, and an integer if they all are.
/// If there is none, the call will say which member does not fit.
static DType findCommonType(const List &list, std::string_view kernel) {
  std::bitset<dtypes.size()> present;
  for (const View &member : list)
    present.set(indexOf(member.dtype, kernel));
  auto holdsMembers = [&](const DTypeInfo &wide) {
    return std::ranges::all_of(dtypes, [&](const DTypeInfo &narrow) {
      return !present[size_t(narrow.dtype)] ||
             holdsAll(wide.dtype, narrow.dtype);
    });
  };
  if (present.count() <= 1)
    return list.empty() ? DType::F32 : list.front().dtype;
  // Integers come before floats, and each kind rises in size but for fp8,
  // which holds no other float.
  const auto *found = std::ranges::find_if(dtypes, holdsMembers);
  return found == dtypes.end() ? DType::F64 : found->dtype;
}

const Kernel &LibraryFunction::pick(std::span<const Argument> arguments) const {
  const Operand *data = detail::CallMaker::findData(arguments);
  if (!data)
    throw Error(std::string(name) + ": the call has no array or list");
  const auto *view = std::get_if<View>(data);
  return of(view ? view->dtype : findCommonType(std::get<List>(*data), name));
}
