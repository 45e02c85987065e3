#ifndef TALLY_COMPILER_LOWERING_STATEFIELDS_H
#define TALLY_COMPILER_LOWERING_STATEFIELDS_H

#include "compiler/lowering/Ranking.h"
#include "dialect/Dialect.h"

namespace mlir::tally {

/// A cheaper form that a field can take within one step.
enum class Encoding : uint8_t {
  Plain,
  /// A sum of integers of 16 bits or fewer, which cannot overflow an i32.
  SmallSum,
  /// An element's number or -1 that is only picked and compared: an i32 offset
  /// from the start of the step orders the same way.
  Position,
  /// A float minimum or maximum, as an integer that orders the same way, with
  /// every NaN at the winning end.
  OrderedBits,
  /// A minimum or maximum of fp8, as an f32.
  Widened,
  /// The least of `tally.member` or -1, which within a step is a flag.
  Member,
  MemberStart, ///< Likewise.
};

/// What the lowering knows of one field of a sweep's state.
struct Field {
  Type type;
  /// Where it lies in the record that holds a state in memory.
  unsigned offset = 0;
  /// Set if this one exact operation joins the field, so that no order of joins
  /// can change it.
  std::optional<vector::CombiningKind> anyOrder;
  Encoding encoding = Encoding::Plain;
  /// Whether this is a Position that follows the tree and is never -1.
  bool isIndex = false;
  /// Whether one float addition joins it, and nothing else reads it there.
  bool isFloatSum = false;
  /// Whether it follows the tree, but depends on no element: a count, say.
  bool goesBySize = false;
  /// For a flag that is set just when a Position is not -1: the place of that
  /// among the unordered fields. It then costs nothing for each element.
  std::optional<unsigned> flagOf = {};

  /// Whether the encoding is for a number that a select may replace with -1.
  bool isNumberOrMinusOne() const;
  /// Whether it then keeps only which of the two it is.
  bool isFlag() const;
  Type getEncodedType() const;
  /// `anyOrder`, for encoded values.
  vector::CombiningKind getEncodedKind() const;
  Value getEncodedIdentity(CodeBuilder &b, unsigned slots) const;
  /// Not for a number or -1, which the element body encodes.
  Value encode(CodeBuilder &b, Value value) const;
  /// `base` is the number of the step's first element, or of the member.
  Value decode(CodeBuilder &b, Value value, Value base) const;
  /// Joins two decoded values of a field that has `anyOrder`.
  Value join(CodeBuilder &b, Value lhs, Value rhs) const;
};

/// The fields of a sweep's state. Their record is the same on every target.
struct StateFields {
  explicit StateFields(SweepOp sweep);

  /// Whether some field must follow the tree.
  bool isOrdered() const;
  /// Whether a step holds the two fields of `ranking` as one key.
  bool isKeyed() const { return ranking && ranking->fitsKey(); }
  /// The fields that follow the tree, and those that need not.
  SmallVector<Field> getOrdered() const;
  SmallVector<Field> getUnordered() const;
  /// Of the unordered fields: the state of no elements, and the join of two.
  Values getUnorderedIdentities(CodeBuilder &b, unsigned slots = 1) const;
  Values joinUnordered(CodeBuilder &b, ValueRange lhs, ValueRange rhs) const;
  /// The same fields, without the encodings that suit only elements.
  StateFields forMerging() const;
  /// The same fields, in the types that their encodings give to minima and
  /// maxima. Joining those takes no conversions.
  StateFields withExtremesEncoded() const;
  /// The same fields, then an ordered flag that is clear if the state is of no
  /// elements. Its unordered fields must then hold their identities.
  StateFields withPresence() const;

  SmallVector<Field> fields;
  unsigned recordBytes = 0;
  bool hasPresence = false;
  std::optional<Ranking> ranking;

private:
  /// Gives each field its place in the record.
  void layOut();
  void findFlagsOfPositions(ValueRange elements);
  void findFieldsOfSize(SweepOp sweep, ValueRange elements);
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_STATEFIELDS_H
