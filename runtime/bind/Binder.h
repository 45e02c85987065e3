#ifndef TALLY_RUNTIME_BIND_BINDER_H
#define TALLY_RUNTIME_BIND_BINDER_H

#include "runtime/bind/Layout.h"

#include <algorithm>

namespace tally::binding {

/// Finds the rows of a call. One serves many calls, for the sake of its memory.
class Binder {
public:
  /// `result` is that of a flat call with no elements, whose words are all 0.
  void bind(BoundCall &result, const Signature &signature, const Call &call,
            const Device &device, BindOptions options);

  /// See tally::resultShape.
  Shape resultShape(const Signature &signature, const Call &call,
                    bool isTensor);

private:
  // Binder.cpp: what all kinds of row share.

  void checkRowsSuitOperands(const Rows &kind) const;
  /// Sets `shape`, `isRowAxis`, and `rows` with no strides yet.
  void findShapes(const Rows &kind);
  void findRowAxes(const Axes &axes);
  uint64_t countOf(const Layout &layout) const;
  /// Sets the scalars' addresses, and their strides in `rows`.
  void placeScalars();
  bool placeScalar(unsigned operand, const View &view);
  /// Sets `elements` to the tensors, or to one member of each list.
  void placeTensors(size_t member);
  /// Leaves `elements` with the fewest dimensions, but one at least.
  void simplifyElements(size_t member, uint64_t count);
  /// Sets the extents and strides of the call, from `rows` and `elements`.
  void writeDimensions();
  void dropDefaultSteppings();
  uint64_t &addressWord(unsigned operand) {
    size_t arguments = bound->argumentAddresses.size();
    return operand < arguments ? bound->argumentAddresses[operand]
                               : bound->resultAddresses[operand - arguments];
  }
  void weaken(Alignment alignment) {
    bound->form.alignment = std::max(bound->form.alignment, alignment);
  }

  // Views.cpp: grids and segments.

  void bindViews(const Rows &kind);
  void splitRowsFromElements();
  void findSteppings();
  void findAlignment();
  /// What must be a multiple of 16 for Alignment::Vector.
  uint64_t runBitsOf(unsigned operand, Stepping stepping, bool isFlat);
  void bindOffsets(const View &offsets);

  // Lists.cpp

  void bindLists(bool isEach);
  /// These two return the number of the member's elements.
  uint64_t bindMember(size_t member);
  uint64_t bindUnevenMember(size_t member);
  void checkStoredType(Slot slot, DType stored) const;
  uint64_t findMix(size_t member);
  void writeMixes(uint64_t column);
  uint64_t lengthOf(size_t member) const;
  /// Returns the byte offset of a new column of the table.
  uint64_t addColumn();
  uint64_t &cell(uint64_t column, size_t member) {
    return bound->table[column / sizeof(uint64_t) + member];
  }
  /// Adds the columns of extents and strides, and notes them in `elements`.
  void writeColumns();
  void findListAlignment(unsigned operand);

  Operands operands;
  BoundCall *bound = nullptr;
  /// What the tensors broadcast to, and which of its axes a row runs over.
  Shape shape;
  std::vector<uint8_t> isRowAxis;
  Layout rows, elements, spare;
  /// The members that are not dense in every list: the position of each, the
  /// rank of its `elements`, then each dimension's extent and strides.
  std::vector<uint64_t> unevenMembers;
  /// Whether a member is stored in another type than the kernel's.
  bool isMixed = false;
  std::vector<DType> mix;
};

} // namespace tally::binding

#endif // TALLY_RUNTIME_BIND_BINDER_H
