// Lengths of segments, and of a list's members.

#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_LENGTHS_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_LENGTHS_H

#include "test/conformance/harness/Random.h"

namespace conformance {

/// Empty ones, and those at and next to each power of two up to `most`, in any
/// order.
Array lengthsAroundPowers(Random &random, uint64_t most);

/// From 0 to `most`, with some long runs of empty ones.
Array tinyLengths(Random &random, size_t count, uint64_t most);

/// Mostly short, but most elements are in the few long ones.
Array paretoLengths(Random &random, size_t count, uint64_t most);

/// A few lengths, very many times: 40 million elements, for which a GPU has to
/// widen its windows.
Array repeatedLengths(Random &random);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_LENGTHS_H
