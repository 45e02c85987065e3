#ifndef TALLY_COMPILER_LOWERING_GROUPSHAPE_H
#define TALLY_COMPILER_LOWERING_GROUPSHAPE_H

#include "dialect/Dialect.h"

#include <utility>

namespace mlir::tally {

/// Bits of an element's number that lie within its line of a leaf.
inline constexpr unsigned lineBits = 5;

inline unsigned countOf(ArrayRef<Role> layout, Role role) {
  return 1U << llvm::count(layout, role);
}

/// How a schedule divides a group. A team is the workers that share a row, and
/// each of their lanes may serve several rows, in the slots of its vectors.
struct GroupShape {
  GroupShape() = default;
  explicit GroupShape(ScheduleAttr schedule)
      : rowSlots(countOf(schedule.getRows(), Role::Vector)),
        rowLanes(countOf(schedule.getRows(), Role::Lane)),
        elementLanes(countOf(schedule.getEdge(), Role::Lane)),
        teamWorkers(schedule.getWorkers()),
        teams(countOf(schedule.getRows(), Role::Worker)) {}

  unsigned getLanes() const { return rowLanes * elementLanes; }
  unsigned getWorkers() const { return teamWorkers * teams; }
  unsigned getThreads() const { return getLanes() * getWorkers(); }

  /// The same threads, with all the workers sharing a row.
  GroupShape asOneTeam() const {
    GroupShape shape = *this;
    shape.teamWorkers *= std::exchange(shape.teams, 1);
    return shape;
  }

  bool operator==(const GroupShape &) const = default;

  // From the lowest bits of a thread's number.
  unsigned rowSlots = 1;
  unsigned rowLanes = 1;
  unsigned elementLanes = 1;
  unsigned teamWorkers = 1;
  unsigned teams = 1;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_GROUPSHAPE_H
