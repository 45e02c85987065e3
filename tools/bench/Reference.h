// The right results, computed on the host without Tally.

#ifndef TALLY_TOOLS_BENCH_REFERENCE_H
#define TALLY_TOOLS_BENCH_REFERENCE_H

#include "tools/bench/Data.h"

namespace tally::bench {

struct ExpectedScalar {
  std::string name;
  Number value = 0;
  /// Relative. Not zero only where the order of float additions matters.
  Number tolerance = 0;
};

/// In the order of the results of Tally's kernel.
std::vector<ExpectedScalar> expectedScalars(Op op, const Data &a);

/// The period of the tensor that `op` writes. Nothing may be planted.
std::vector<uint64_t> expectedPeriod(Op op, const Data &a, const Data &b);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_REFERENCE_H
