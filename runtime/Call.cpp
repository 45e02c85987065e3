#include "runtime/Call.h"

#include "runtime/IterationSpace.h"
#include "runtime/PerThread.h"
#include "runtime/bind/Binder.h"

namespace tally {

void bindInto(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, BindOptions options) {
  auto &binder = perThread<binding::Binder>();
  if (signature.space)
    binder.bind(bound, signature, placeInSpace(signature, call), device,
                options);
  else
    binder.bind(bound, signature, call, device, options);
}

BoundCall bind(const Signature &signature, const Call &call,
               const Device &device) {
  BoundCall bound;
  bindInto(bound, signature, call, device);
  return bound;
}

std::vector<uint64_t> resultShape(const Signature &signature, const Call &call,
                                  bool isTensor) {
  return perThread<binding::Binder>().resultShape(signature, call, isTensor);
}

} // namespace tally
