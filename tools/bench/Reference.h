// The right results, computed on the host without Tally.

#ifndef TALLY_TOOLS_BENCH_REFERENCE_H
#define TALLY_TOOLS_BENCH_REFERENCE_H

#include "tools/bench/Data.h"

#include "llvm/ADT/ArrayRef.h"

namespace tally::bench {

struct ExpectedScalar {
  std::string name;
  Number value = 0;
  /// Relative. Not zero only where the order of float additions matters.
  Number tolerance = 0;
};

/// In the order of the results of Tally's kernel.
std::vector<ExpectedScalar> expectedScalars(Op op, const Data &a);

/// What is wrong with these results, or nothing.
std::string compare(llvm::ArrayRef<Number> results,
                    llvm::ArrayRef<ExpectedScalar> expected);

/// The period of the tensor that `op` writes. Nothing may be planted.
std::vector<uint64_t> expectedPeriod(Op op, const Data &a, const Data &b);

/// The low bytes of each word, side by side.
std::vector<std::byte> pack(DType dtype, const std::vector<uint64_t> &elements);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_REFERENCE_H
