// The kernels of tally.torch.

#ifndef TALLY_PYTHON_SRC_GRADIENTKERNELS_H
#define TALLY_PYTHON_SRC_GRADIENTKERNELS_H

#include "tally/Kernel.h"

namespace tally::python {

/// Each takes the row x first. `scale` is f32, and `max_norm` and `norm` have
/// the accumulator's type. `fault` is -1, or twice the index of the first
/// element that is not finite once unscaled, plus 1 if it is a NaN.
enum class GradientPass : uint8_t {
  Check,          ///< () -> found, fault
  Unscale,        ///< (scale) -> x, found, fault
  Measure,        ///< (scale) -> found, fault, norm
  Apply,          ///< (scale, max_norm, norm, found) -> x
  UnscaleAndClip, ///< (scale, max_norm) -> x, found, fault, norm
  /// (stamp, least) -> least. If x is not all finite, lowers `least` to
  /// `stamp`, plus 1 if x has a NaN.
  Watch,
};

/// Built once for the process. The caller holds the GIL.
const Kernel &getKernel(GradientPass pass, DType element);

} // namespace tally::python

#endif // TALLY_PYTHON_SRC_GRADIENTKERNELS_H
