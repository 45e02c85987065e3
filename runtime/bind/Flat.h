// A short cut for the commonest call, whose time on the host counts most: one
// row of dense tensors that have one shape. It takes only what is plainly
// right. For all else it returns false, and leaves the reasons to the Binder.

#ifndef TALLY_RUNTIME_BIND_FLAT_H
#define TALLY_RUNTIME_BIND_FLAT_H

#include "runtime/Call.h"
#include "tally/Argument.h"

#include <array>

namespace tally::binding {

/// A call whose operands are all plain, so that no Call need be made for it.
struct PlainCall {
  static constexpr size_t mostOperands = 32;

  /// For each argument, then each result. Null if it is omitted.
  std::array<const detail::PlainOperand *, mostOperands> operands;
  /// If not, each result was given a place or is in place.
  bool mayLackResults;
};

/// `fetched` is as in BindOptions. Not for a kernel with an iteration space.
bool bindFlat(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, uint64_t *fetched);
bool bindFlat(BoundCall &bound, const Signature &signature,
              const PlainCall &call, const Device &device, uint64_t *fetched);

} // namespace tally::binding

#endif // TALLY_RUNTIME_BIND_FLAT_H
