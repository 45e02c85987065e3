#include "runtime/capi/Boundary.h"

#include "runtime/file/Schema.h"

namespace tally::capi {

static thread_local std::string lastCause;
static thread_local const char *lastMessage = "";

static std::string describeException() {
  try {
    throw;
  } catch (const std::bad_alloc &) {
    return "out of memory";
  } catch (const std::exception &error) {
    return error.what();
  }
}

tally_status recordFailure() noexcept {
  try {
    lastCause = describeException();
    lastMessage = lastCause.c_str();
  } catch (...) {
    lastMessage = "a failure whose cause could not be recorded";
  }
  return TALLY_ERROR;
}

/// The C API numbers the types as files do.
DType toDType(tally_dtype dtype) {
  for (const DTypeInfo &info : dtypes)
    if (static_cast<tally_dtype>(schema::tagOf(info.dtype)) == dtype)
      return info.dtype;
  throw Error(std::to_string(dtype) + " is no element type");
}

} // namespace tally::capi

const char *tally_error_message() { return tally::capi::lastMessage; }
