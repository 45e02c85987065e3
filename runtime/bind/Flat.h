#ifndef TALLY_RUNTIME_BIND_FLAT_H
#define TALLY_RUNTIME_BIND_FLAT_H

#include "runtime/Call.h"

namespace tally::binding {

/// A short cut for the commonest call, whose time on the host counts most: one
/// row of dense tensors that have one shape. It takes only what is plainly
/// right. For all else it returns false, and leaves `bound` to be cleared again
/// and the reasons to the Binder.
bool bindFlat(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, uint64_t *fetched);

} // namespace tally::binding

#endif // TALLY_RUNTIME_BIND_FLAT_H
