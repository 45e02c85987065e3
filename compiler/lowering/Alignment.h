#ifndef TALLY_COMPILER_LOWERING_ALIGNMENT_H
#define TALLY_COMPILER_LOWERING_ALIGNMENT_H

#include <cstdint>

namespace tally {

/// What the code may assume of the addresses in a call.
enum class Alignment : uint8_t {
  Vector,  ///< As Element, and tensors start at multiples of 16 bytes.
  Element, ///< Everything lies at a multiple of its element's size.
  Byte,    ///< Nothing.
};

/// What the address of a tensor or a scalar is then a multiple of.
constexpr unsigned addressMultiple(Alignment alignment, bool isTensor,
                                   unsigned elementBytes) {
  if (alignment == Alignment::Byte)
    return 1;
  return alignment == Alignment::Vector && isTensor ? 16 : elementBytes;
}

} // namespace tally

#endif // TALLY_COMPILER_LOWERING_ALIGNMENT_H
