#include "runtime/Call.h"

#include "runtime/IterationSpace.h"
#include "runtime/PerThread.h"
#include "runtime/bind/Binder.h"
#include "runtime/bind/Flat.h"

namespace tally {

/// Makes `bound` as new, but for the capacity of its vectors.
static void clear(BoundCall &bound, const Signature &signature,
                  Alignment alignment) {
  RowForm &form = bound.form;
  form.kind = RowKind::Grid;
  form.rowRank = 0;
  form.elementRank = 1;
  form.alignment = alignment;
  form.steppings.clear();
  form.offsets = DType::I64;
  form.mixes.clear();
  form.floatFlags.clear();
  bound.rows = 1;
  bound.count = bound.offsets = 0;
  bound.argumentAddresses.assign(signature.arguments.size(), 0);
  bound.argumentBits.assign(signature.arguments.size(), 0);
  bound.resultAddresses.assign(signature.results.size(), 0);
  bound.extents.clear();
  bound.strides.clear();
  bound.table.clear();
}

static void bindPlaced(BoundCall &bound, const Signature &signature,
                       const Call &call, const Device &device,
                       BindOptions options) {
  clear(bound, signature, options.alignment);
  if (!options.isSample &&
      binding::bindFlat(bound, signature, call, device, options.fetched))
    return;
  clear(bound, signature, options.alignment);
  perThread<binding::Binder>().bind(bound, signature, call, device, options);
}

void bindInto(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, BindOptions options) {
  if (signature.space)
    bindPlaced(bound, signature, placeInSpace(signature, call), device,
               options);
  else
    bindPlaced(bound, signature, call, device, options);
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
