// Merging within the sweep's own launch.

#ifndef TALLY_COMPILER_LOWERING_TICKETS_H
#define TALLY_COMPILER_LOWERING_TICKETS_H

#include "compiler/lowering/Team.h"

namespace mlir::tally {

/// Whether the sweep's schedule asks for tickets, and they apply.
bool usesTickets(SweepOp sweep);

/// Joins the states of a launch's groups, level by level. Each group writes a
/// record, and the last of a run of neighbours to do so reads theirs, one in
/// each thread. The leader of the group that is left writes its record to
/// `stateOut`, or runs `finish` if that address is 0.
///
/// If StateCount is not zero, the groups start from the records at StatesIn,
/// and `own` must be of no elements.
void joinGroups(GroupFunction &function, Team &team, const Source &source,
                const ThreadStates &own, Value stateOut,
                function_ref<void(ValueRange)> finish);

/// The most groups of so many threads that have tickets enough.
unsigned getMostGroupsWithTickets(unsigned threads);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_TICKETS_H
