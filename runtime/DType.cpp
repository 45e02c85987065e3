#include "tally/DType.h"

#include "tally/Error.h"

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

} // namespace tally
