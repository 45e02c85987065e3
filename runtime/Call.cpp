#include "runtime/Call.h"

#include "runtime/IterationSpace.h"
#include "runtime/PerThread.h"
#include "runtime/bind/Binder.h"
#include "runtime/bind/Flat.h"

#include <algorithm>

namespace tally {

void reset(BoundCall &bound, const Signature &signature, Alignment alignment) {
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
  bound.argumentAddresses.resize(signature.arguments.size());
  bound.argumentBits.resize(signature.arguments.size());
  bound.resultAddresses.resize(signature.results.size());
  bound.extents.clear();
  bound.strides.clear();
  bound.table.clear();
  bound.isAwaited = false;
}

static void bindInGeneral(BoundCall &bound, const Signature &signature,
                          const Call &call, const Device &device,
                          BindOptions options) {
  reset(bound, signature, options.alignment);
  for (std::vector<uint64_t> *words :
       {&bound.argumentAddresses, &bound.argumentBits, &bound.resultAddresses})
    std::ranges::fill(*words, 0);
  perThread<binding::Binder>().bind(bound, signature, call, device, options);
}

void bindInto(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, BindOptions options) {
  if (signature.space)
    bindInGeneral(bound, signature, placeInSpace(signature, call), device,
                  options);
  else if (options.isSample ||
           !binding::bindFlat(bound, signature, call, device, options.fetched))
    bindInGeneral(bound, signature, call, device, options);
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
