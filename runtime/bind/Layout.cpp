#include "runtime/bind/Layout.h"

#include <algorithm>

namespace tally::binding {

void Layout::reset(unsigned operands, std::span<const uint64_t> shape) {
  this->operands = operands;
  extents.assign(shape.begin(), shape.end());
  strides.assign(rank() * operands, 0);
}

void Layout::append(const Layout &other, size_t dimension) {
  extents.push_back(other.extents[dimension]);
  for (unsigned operand = 0; operand < operands; ++operand)
    strides.push_back(other.stride(dimension, operand));
}

void Layout::place(unsigned operand, const View &view) {
  forEachAxis(view, [&](size_t axis, uint64_t extent, int64_t step) {
    if (extent != 1)
      stride(rank() - view.shape.size() + axis, operand) = step;
  });
}

bool Layout::runsOn(size_t outer, size_t inner) const {
  for (unsigned operand = 0; operand < operands; ++operand)
    if (stride(inner, operand) * extents[inner] !=
        static_cast<uint64_t>(stride(outer, operand)))
      return false;
  return true;
}

void Layout::simplify() {
  size_t kept = 0;
  for (size_t dimension = 0; dimension < rank(); ++dimension) {
    if (extents[dimension] == 1)
      continue;
    if (kept != 0 && runsOn(kept - 1, dimension))
      extents[kept - 1] *= extents[dimension];
    else
      extents[kept++] = extents[dimension];
    for (unsigned operand = 0; operand < operands; ++operand)
      stride(kept - 1, operand) = stride(dimension, operand);
  }
  extents.resize(kept);
  strides.resize(kept * operands);
}

void Layout::sortByStrides(std::span<const unsigned> deciding) {
  auto belongsInside = [&](size_t outer, size_t inner) {
    for (unsigned operand : deciding) {
      uint64_t a = magnitude(stride(outer, operand));
      uint64_t b = magnitude(stride(inner, operand));
      if (a != 0 && b != 0 && a != b)
        return a < b;
    }
    return false;
  };
  // That is no strict weak order, which std::sort would need.
  for (size_t next = 1; next < rank(); ++next)
    for (size_t at = next; at > 0 && belongsInside(at - 1, at); --at) {
      std::swap(extents[at - 1], extents[at]);
      std::swap_ranges(&stride(at - 1, 0), &stride(at, 0), &stride(at, 0));
    }
}

uint64_t Layout::strideBits(unsigned operand, size_t skipped) const {
  uint64_t bits = 0;
  for (size_t dimension = 0; dimension + skipped < rank(); ++dimension)
    bits |= stride(dimension, operand);
  return bits;
}

static bool broadcastInto(Shape &shape, const Shape &other) {
  if (other.size() > shape.size())
    shape.insert(shape.begin(), other.size() - shape.size(), 1);
  auto extent = shape.end() - other.size();
  if (!std::equal(
          other.begin(), other.end(), extent,
          [](uint64_t a, uint64_t b) { return a == b || a == 1 || b == 1; }))
    return false;
  std::transform(other.begin(), other.end(), extent, extent,
                 [](uint64_t a, uint64_t b) { return a == 1 ? b : a; });
  return true;
}

void broadcastTensors(const Operands &operands, size_t member, Shape &shape) {
  if (operands.tensors().empty()) {
    shape.assign(1, 0);
    return;
  }
  Slot first{operands.tensors()[0], member};
  const Shape &firstShape = operands.viewOf(first).shape;
  shape = firstShape;
  auto fail = [&](Slot slot, const char *rule) {
    operands.fail(slot, "has shape " + toString(operands.viewOf(slot).shape) +
                            ", but " +
                            (shape == firstShape
                                 ? operands.describe(first) + " has shape "
                                 : "the arguments broadcast to ") +
                            toString(shape) + rule);
  };

  for (unsigned operand : operands.tensors())
    if (operand != first.operand && !operands.isResult(operand)) {
      size_t rank = shape.size();
      if (!broadcastInto(shape, operands.viewOf({operand, member}).shape)) {
        shape.erase(shape.begin(), shape.end() - rank);
        fail({operand, member}, ": they do not broadcast");
      }
    }
  for (unsigned operand : operands.tensors())
    if (operands.isWritten(operand) &&
        operands.viewOf({operand, member}).shape != shape)
      fail({operand, member}, ": what is written must have that shape");
}

} // namespace tally::binding
