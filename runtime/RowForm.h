// What code is specialised for. The sizes themselves are run-time values.

#ifndef TALLY_RUNTIME_ROWFORM_H
#define TALLY_RUNTIME_ROWFORM_H

#include "tally/DType.h"

#include <compare>
#include <vector>

namespace tally {

/// What the code may assume of the addresses in a call.
enum class Alignment : uint8_t {
  /// As Element. Also, each run of neighbouring elements of a tensor that is
  /// Dense or Across starts at a multiple of 16 bytes. Its size is such a
  /// multiple too, unless the run is all of a flat call or of a list's member.
  /// Segments never have this.
  Vector,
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

enum class RowKind : uint8_t {
  Grid,     ///< Rows of one length, found by strides. One row is such a grid.
  Segments, ///< Found by offsets into one long row.
  Each,     ///< The members of a list.
  List,     ///< The same, and their states are joined into one.
};

/// Which of an operand's elements lie side by side.
enum class Stepping : uint8_t {
  Dense,   ///< Those along the innermost dimension of a row.
  Across,  ///< Not those, but those along the innermost dimension of the rows.
  Strided, ///< Neither. A scalar is this unless it is Across in a grid.
};

/// How the rows of a call are found. Dimensions that run on from each other in
/// every operand count as one, and those of extent 1 as none.
struct RowForm {
  RowKind kind = RowKind::Grid;
  /// The dimensions that count rows: 1 for Segments and Each, 0 for a List.
  unsigned rowRank = 0;
  /// The dimensions that count the elements of a row: at least 1.
  unsigned elementRank = 1;
  Alignment alignment = Alignment::Vector;
  /// One for each argument, then each result. None if all tensors are Dense and
  /// all scalars Strided.
  std::vector<Stepping> steppings = {};
  /// Of Segments: a 32-bit or 64-bit integer type.
  DType offsets = DType::I64;
  /// For a list whose members do not all have the kernel's types: the types in
  /// which they are stored, in rising order. A mix has one for each tensor
  /// argument, then each tensor result.
  std::vector<std::vector<DType>> mixes = {};
  /// The bool scalars that are stored as f32, by their positions among the
  /// operands, in rising order. True is read from anything but zero, and
  /// written as 1.
  std::vector<unsigned> floatFlags = {};

  /// Whether the call is one row, whose tensors are dense.
  bool isFlat() const {
    return kind == RowKind::Grid && rowRank == 0 && elementRank == 1 &&
           steppings.empty();
  }
  auto operator<=>(const RowForm &) const = default;
};

/// Rough sizes of a grid, by which the compiler picks a strategy. Code for the
/// default class is right for all sizes. Other code has a guard.
struct SizeClass {
  static constexpr unsigned unbounded = 63;

  /// A row has at most 2^lengthBits elements.
  unsigned lengthBits = unbounded;
  /// There are about 2^rowBits rows, or fewer.
  unsigned rowBits = 0;
  /// The innermost dimension of the rows has at least 2^columnBits of them.
  unsigned columnBits = 0;
  /// Whether it is known to have half as many again.
  bool moreColumns = false;

  auto operator<=>(const SizeClass &) const = default;
};

/// The class of a grid. `columns` is the extent of the rows' innermost
/// dimension. Classes are few, as each costs a compile.
SizeClass classifySizes(const RowForm &form, uint64_t rows, uint64_t length,
                        uint64_t columns);

/// All that selects the code for a call, on one device.
struct VariantKey {
  RowForm form = {};
  SizeClass sizes = {};

  auto operator<=>(const VariantKey &) const = default;
};

/// Whether code for one form is right for a call of another: they are equal,
/// but for an alignment that assumes no more.
bool suits(const RowForm &code, const RowForm &call);

} // namespace tally

#endif // TALLY_RUNTIME_ROWFORM_H
