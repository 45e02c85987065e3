#ifndef TALLY_RUNTIME_CPU_DEFAULTFLOATINGPOINT_H
#define TALLY_RUNTIME_CPU_DEFAULTFLOATINGPOINT_H

#include <xmmintrin.h>

namespace tally {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on
/// nothing. Generated code has no x87 instruction, so MXCSR is all there is.
class DefaultFloatingPoint {
public:
  DefaultFloatingPoint() { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultFloatingPoint() { _mm_setcsr(saved); }

private:
  unsigned saved = _mm_getcsr();
};

} // namespace tally

#endif // TALLY_RUNTIME_CPU_DEFAULTFLOATINGPOINT_H
