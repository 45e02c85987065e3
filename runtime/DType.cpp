#include "tally/DType.h"

#include "runtime/Numbers.h"
#include "tally/Error.h"
#include "tally/Views.h"

#include <algorithm>
#include <bitset>

#include <string>

namespace tally {

DType parseDType(std::string_view name) {
  for (const DTypeInfo &info : dtypes)
    if (info.name == name)
      return info.dtype;

  std::string message = "unknown type '" + std::string(name) + "'; the types";
  const char *separator = " are ";
  for (const DTypeInfo &info : dtypes) {
    message.append(separator).append(info.name);
    separator = ", ";
  }
  throw Error(message);
}

DType commonType(const List &list) {
  std::bitset<dtypes.size()> present;
  for (const View &member : list) {
    // Whatever takes this for a type will refuse it.
    if (!isKnown(member.dtype))
      return member.dtype;
    present.set(size_t(member.dtype));
  }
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

} // namespace tally
