#ifndef TALLY_RUNTIME_BIND_LAYOUT_H
#define TALLY_RUNTIME_BIND_LAYOUT_H

#include "runtime/bind/Operands.h"

namespace tally::binding {

/// Dimensions from the outermost, each with a stride for every operand.
class Layout {
public:
  /// These dimensions, with strides of 0.
  void reset(unsigned operands, std::span<const uint64_t> shape = {});
  /// Adds a dimension of `other` as the innermost.
  void append(const Layout &other, size_t dimension);

  /// Sets the strides of a view that broadcasts to the extents.
  void place(unsigned operand, const View &view);

  /// Drops extents of 1, and merges neighbours that run on in every operand.
  void simplify();
  /// Orders the dimensions by falling strides: in the first of `operands` that
  /// is broadcast along neither of two.
  void sortByStrides(std::span<const unsigned> operands);

  size_t rank() const { return extents.size(); }
  int64_t &stride(size_t dimension, unsigned operand) {
    return strides[dimension * operands + operand];
  }
  int64_t stride(size_t dimension, unsigned operand) const {
    return strides[dimension * operands + operand];
  }
  /// Whether the innermost dimension has this stride.
  bool steps(unsigned operand, unsigned bytes) const {
    return rank() != 0 && stride(rank() - 1, operand) == bytes;
  }
  /// The or of an operand's strides, but for the innermost so many.
  uint64_t strideBits(unsigned operand, size_t skipped = 0) const;

  Shape extents;

private:
  bool runsOn(size_t outer, size_t inner) const;

  unsigned operands = 0;
  std::vector<int64_t> strides;
};

/// Sets `shape` to what the tensors, or one member of each list, broadcast to.
/// Throws unless those that are written have just that shape.
void broadcastTensors(const Operands &operands, size_t member, Shape &shape);

/// The strictest alignment that is left when `bits` must be a multiple of an
/// element's size, and `runBits` of a vector's.
inline Alignment alignmentOf(uint64_t bits, unsigned bytes, uint64_t runBits) {
  if ((bits & (bytes - 1)) != 0)
    return Alignment::Byte;
  return runBits % addressMultiple(Alignment::Vector, true, bytes) == 0
             ? Alignment::Vector
             : Alignment::Element;
}

} // namespace tally::binding

#endif // TALLY_RUNTIME_BIND_LAYOUT_H
