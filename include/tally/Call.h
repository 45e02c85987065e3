#ifndef TALLY_CALL_H
#define TALLY_CALL_H

#include "tally/DType.h"

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace tally {

class Device;

/// An array at any address. A scalar in memory has one element.
struct View {
  /// May be left null: the stream's device is then asked about the address.
  const Device *device = nullptr;
  void *data = nullptr;
  DType dtype = DType::F32;
  std::vector<uint64_t> shape;
  /// In bytes, and of any sign. None for a dense array in row-major order.
  std::vector<int64_t> strides = {};
  /// A call that would write to it is refused.
  bool isReadOnly = false;
};

/// Tensors of any shapes, for one argument or result. Their types may be
/// narrower than the kernel's.
using List = std::vector<View>;

/// A scalar passed by value, in the low bits of a word.
struct Scalar {
  DType dtype = DType::F32;
  uint64_t bits = 0;
};

/// Stands for an argument's default value, and for a result that is in place.
struct Omitted {};

using Operand = std::variant<Omitted, View, List, Scalar>;

/// All elements of the tensors, or of the lists, are one row.
struct Whole {};

/// A row runs over these axes. A negative one counts from the last.
struct Axes {
  std::vector<int64_t> axes;
};

/// Row i is the elements from `offsets[i]` up to `offsets[i + 1]`.
struct Segments {
  View offsets;
};

/// Each tensor of the lists is a row.
struct Each {};

/// How a call finds the rows that its kernel runs on.
using Rows = std::variant<Whole, Axes, Segments, Each>;

/// Operands in the order of the signature. Those at the end may be left out.
///
/// Tensor arguments broadcast to one shape, which tensor results have. A scalar
/// result has an element for each row, and a scalar argument may. A bool scalar
/// in memory may be stored as u8 or f32.
struct Call {
  std::vector<Operand> arguments;
  std::vector<Operand> results;
  Rows rows = {};
  /// Whatever must last for the operands' addresses to be valid.
  std::vector<std::shared_ptr<const void>> owners = {};
};

} // namespace tally

#endif // TALLY_CALL_H
