#ifndef TALLY_RUNTIME_BIND_OVERLAP_H
#define TALLY_RUNTIME_BIND_OVERLAP_H

#include "runtime/bind/Operands.h"

namespace tally::binding {

/// Throws an Error if a region that is written overlaps itself, or anything
/// else but exactly the same elements of an argument.
void checkOverlaps(const Operands &operands);

} // namespace tally::binding

#endif // TALLY_RUNTIME_BIND_OVERLAP_H
