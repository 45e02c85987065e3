// A test double of Poplar's header, with only what generated codelets use. It
// also checks each field's range, alignment and bounds.

#pragma once

#include <cassert>
#include <cstdint>
#include <type_traits>

namespace test {

/// A constant, or an address and a size: for a SPAN its elements, and for a
/// ONE_PTR the bytes that are left in the tile.
struct Wire {
  uint64_t value, size;
};

template <typename Field>
void connect(Field &field, Wire wire) {
  if constexpr (std::is_integral_v<Field>) {
    field = wire.value;
    assert(field == wire.value && "the constant does not fit its field");
  } else {
    field.connect(wire);
  }
}

} // namespace test

namespace poplar {

class Vertex {};
class MultiVertex {};

enum class VectorLayout { SPAN, ONE_PTR };

/// On its own, a field of several spans, whose wire leads to theirs.
template <typename T, VectorLayout layout = VectorLayout::SPAN,
          unsigned alignment = alignof(T)>
class Vector {
public:
  void connect(test::Wire wire) { spans = wire; }
  unsigned size() const { return spans.size; }

  T operator[](unsigned i) const {
    assert(i < size());
    T span;
    span.connect(reinterpret_cast<const test::Wire *>(spans.value)[i]);
    return span;
  }

private:
  test::Wire spans;
};

template <typename V, bool isWritable>
class Edge;

template <typename T, VectorLayout layout, unsigned alignment, bool isWritable>
class Edge<Vector<T, layout, alignment>, isWritable> {
public:
  void connect(test::Wire wire) {
    assert(wire.value % alignment == 0);
    data = reinterpret_cast<T *>(wire.value);
    count = layout == VectorLayout::SPAN ? wire.size : wire.size / sizeof(T);
  }

  unsigned size() const {
    static_assert(layout == VectorLayout::SPAN, "only a SPAN has a size");
    return count;
  }

  std::conditional_t<isWritable, T, const T> &operator[](unsigned i) const {
    assert(i < count);
    return data[i];
  }

private:
  T *data;
  unsigned count;
};

template <typename V>
using Input = Edge<V, false>;
template <typename V>
using Output = Edge<V, true>;
template <typename V>
using InOut = Edge<V, true>;

} // namespace poplar
