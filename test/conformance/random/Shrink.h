#ifndef TALLY_TEST_CONFORMANCE_RANDOM_SHRINK_H
#define TALLY_TEST_CONFORMANCE_RANDOM_SHRINK_H

#include "test/conformance/random/Failure.h"

namespace conformance {

/// Takes away ops, operands, elements and whatever else the fault can do
/// without, and then sets most of the data to zero.
Failure shrink(Failure failure, const Rig &rig);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_RANDOM_SHRINK_H
