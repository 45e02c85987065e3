// What the functions of the C API share.

#ifndef TALLY_RUNTIME_CAPI_BOUNDARY_H
#define TALLY_RUNTIME_CAPI_BOUNDARY_H

#include "tally/Kernel.h"
#include "tally/tally_c.h"

namespace tally::capi {

/// Keeps the message of the exception that is being handled.
tally_status recordFailure() noexcept;

/// Runs `action`, and lets no exception out.
tally_status guard(auto action) noexcept {
  try {
    action();
    return TALLY_OK;
  } catch (...) {
    return recordFailure();
  }
}

template <typename T>
T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    throw Error(std::string(name) + " is a null pointer");
  return pointer;
}

/// Hands out the C++ object that `make` points to, as an opaque handle.
template <typename Handle>
tally_status produce(Handle **result, auto make) noexcept {
  return guard([&] {
    *nonNull(result, "the place for the result") = nullptr;
    *result = reinterpret_cast<Handle *>(make());
  });
}

DType toDType(tally_dtype dtype);

} // namespace tally::capi

#endif // TALLY_RUNTIME_CAPI_BOUNDARY_H
