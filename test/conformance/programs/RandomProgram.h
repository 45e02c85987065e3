#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMPROGRAM_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMPROGRAM_H

#include "test/conformance/programs/ScalarOps.h"

namespace conformance {

/// A valid kernel of maps, reductions, checks and scalar ops in any order. Its
/// combiners need not be associative: the tree decides the result all the same.
std::string randomProgram(uint64_t seed, Types types);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMPROGRAM_H
