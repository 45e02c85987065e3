// Merging within the sweep's own launch.

#ifndef TALLY_COMPILER_LOWERING_RELAY_H
#define TALLY_COMPILER_LOWERING_RELAY_H

#include "compiler/lowering/Team.h"

namespace mlir::tally {

/// Whether the sweep's schedule asks for a relay, and one applies.
bool usesRelay(SweepOp sweep);

/// Bytes of relay memory that a group's state takes.
unsigned getRelayBytes(const StateFields &state);

/// Joins the states of a launch's groups, level by level. Each group posts its
/// state, and the highest of a run of neighbours collects theirs, one in each
/// thread. The leader of the group that is left writes its record to
/// `stateOut`, or runs `finish` if that address is 0.
///
/// A group waits only for lower ones, which a GPU has started before it.
///
/// If StateCount is not zero, the groups start from the records at StatesIn,
/// and `own` must be of no elements.
void relayStates(GroupFunction &function, Team &team, const Source &source,
                 const ThreadStates &own, Value stateOut,
                 function_ref<void(ValueRange)> finish);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_RELAY_H
