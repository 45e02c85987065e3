// Whether strided views share a byte. That asks for a solution in bounded
// integers of one linear equation, so the search is given a limit.

#ifndef TALLY_RUNTIME_BIND_SHAREDBYTES_H
#define TALLY_RUNTIME_BIND_SHAREDBYTES_H

#include "runtime/bind/Operands.h"

namespace tally::binding {

enum class Answer : uint8_t { No, Yes, GaveUp };

/// Whether a byte belongs to an element of each.
Answer shareBytes(const Region &a, const Region &b);

/// Whether a byte belongs to two elements of a view that has some.
Answer overlapsItself(const View &view);

} // namespace tally::binding

#endif // TALLY_RUNTIME_BIND_SHAREDBYTES_H
