// The kernels that the compiler derives from one, to run it across ranks.
//
// Each takes the original's arguments, then an Origin, then the state of each
// earlier round. A state is a bool for whether there were elements, then the
// fields of the round's reductions, to which `init` has not been joined.

#ifndef TALLY_RUNTIME_SPLIT_SPLITKERNEL_H
#define TALLY_RUNTIME_SPLIT_SPLITKERNEL_H

#include "tally/Kernel.h"

#include <array>

namespace tally {

/// What is added to `tally.index`, what `tally.length` is, and what is added to
/// `tally.member` and to `tally.member_start`.
using Origin = std::array<uint64_t, 4>;

struct SplitKernel {
  struct Round {
    /// Gives the state of its row.
    Kernel reduce;
    /// Lacks the original's tensors, and takes a row of states last. Gives what
    /// they join to.
    Kernel join;
  };

  std::vector<Round> rounds = {};
  /// Gives the original's results.
  Kernel finish;
  /// Whether `finish` asks for the number or the member of an element.
  bool finishUsesPositions = false;
  /// Tells these kernels from others.
  uint64_t fingerprint = 0;
};

} // namespace tally

#endif // TALLY_RUNTIME_SPLIT_SPLITKERNEL_H
