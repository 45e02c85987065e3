#ifndef TALLY_COMPILER_LOWERING_STEPACCESS_H
#define TALLY_COMPILER_LOWERING_STEPACCESS_H

#include "compiler/lowering/Source.h"

namespace mlir::tally {

/// Moves the elements of one step between memory and a lane's registers.
/// Offsets are i32, and count from the step's start.
class StepAccess {
public:
  /// `remaining` is how many of the step's elements the row has, or null for
  /// all.
  StepAccess(CodeBuilder &b, const Source &source, ArrayRef<Role> layout,
             Value start, Value remaining, unsigned rowSlots);

  /// The offsets that the unrolled bits spell, rising: one for each register.
  ArrayRef<unsigned> getOffsets() const { return offsets; }

  /// Whether the row may end within these elements.
  bool isGuarded() const { return remaining != nullptr; }
  /// Whether the elements at an offset, or at a vector of them, are in the row.
  Value isPresent(Value offset, unsigned further = 0);
  /// A vector of `count` offsets that counts from `offset`.
  Value addSlotNumbers(Value offset, unsigned count);

  /// Whether a load past the end takes the row's last element again, which is
  /// less code than a branch around it.
  bool repeatsLast() const;

  void prefetch(Value laneOffset);
  Values load(const Array &whole, Value laneOffset);
  void store(const Array &whole, Value laneOffset, ValueRange values);

  Value remaining;

private:
  unsigned getRegistersPerAccess(const Array &array) const;
  Value getMask(Value offset);
  /// Whether the guards are most of the work, and so worth trimming.
  bool guardsEachElement() const;
  Array getLanePart(const Array &whole, Value laneOffset);
  Value getGuard(Value laneOffset, unsigned offset);
  Value widen(Value offset) { return b.resize(offset, b.getI64Type()); }
  Value loadGuarded(const Array &whole, const Array &ofLane, Value laneOffset,
                    unsigned offset, unsigned count);
  void storeGuarded(const Array &ofLane, Value laneOffset, ValueRange values);

  CodeBuilder &b;
  const Source &source;
  ArrayRef<Role> layout;
  Value start;
  unsigned slots, rowSlots;
  bool hasLanes;
  SmallVector<unsigned> offsets = {0};
};

/// How many neighbouring elements a lane holds in its registers.
unsigned getRun(ArrayRef<Role> layout);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_STEPACCESS_H
