// The tree is an order on the bits of an element's number: joining on a bit
// pairs the states whose numbers differ only there. The bit's role says where
// the two states of a pair are.

#ifndef TALLY_COMPILER_LOWERING_JOINS_H
#define TALLY_COMPILER_LOWERING_JOINS_H

#include "compiler/lowering/Bodies.h"
#include "compiler/lowering/StepAccess.h"
#include "compiler/lowering/TripBuffer.h"

namespace mlir::tally {

/// The order in which the tree joins the low `bits` of an element's number.
SmallVector<unsigned> getTreeOrder(unsigned bits);

/// Swaps values, which may be vectors, across a bit of the lane's number.
Values exchangeEach(CodeBuilder &b, ValueRange values, unsigned laneBit);

/// The ordered states that a step holds at once, in registers, slots and lanes.
/// A `loopOffset` has the bits that enclosing loops have chosen.
class HeldStates {
public:
  HeldStates(FunctionBuilder &function, const Source &source,
             ArrayRef<Role> layout, StepAccess &access);

  /// All the registers' values, for control flow to carry, and back again.
  Values flatten() const;
  void refill(ValueRange values);

  /// `offset`, plus the bits that are still spread over lanes.
  Value addLaneBits(Value offset);

  /// Joins all pairs on a bit that is no loop's.
  void joinOn(unsigned bit, Role role, Value loopOffset);
  /// Joins one pair. The offsets are needed only at the end of a row, where the
  /// right side is absent if its lowest element is.
  Values join(unsigned bit, ValueRange lhs, ValueRange rhs, Value loopOffset,
              unsigned registerOffset);
  /// Joins a ranked pair's key across all lanes.
  Value joinKeys(Value key);

  /// In a whole step, any two states that meet agree in the fields that go by
  /// size. Taken from the one at hand, those can fold to constants.
  bool isCommon(const Field &field) const;
  bool hasLanes() const { return lane != nullptr; }

  Registers registers;

private:
  Values exchangeState(ValueRange state, unsigned laneBit);
  void joinRegisters(unsigned bit, Value loopOffset);
  void joinSlots(unsigned bit, Value loopOffset);
  void joinLanes(unsigned bit, Value loopOffset);

  FunctionBuilder &function;
  CodeBuilder &b;
  const Source &source;
  StepAccess &access;
  unsigned rowSlots;
  Value lane;
  /// For each bit that is spread over lanes now, the bit of the lane's number.
  std::map<unsigned, unsigned> laneBitOf;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_JOINS_H
