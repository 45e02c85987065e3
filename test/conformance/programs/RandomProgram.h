#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMPROGRAM_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMPROGRAM_H

#include "test/conformance/programs/ScalarOps.h"

namespace conformance {

struct RandomProgram {
  std::string text;
  /// False only if no reduction depends on the order of its joins.
  bool isOrdered = false;
  /// Whether it has ops that do something only in a list.
  bool isForLists = false;
  /// Of all the reductions together.
  unsigned stateBytes = 0;
};

/// A valid kernel of maps, reductions, checks and scalar ops in any order. Its
/// combiners need not be associative: the tree decides the result all the same.
RandomProgram randomProgram(uint64_t seed, Types types);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMPROGRAM_H
