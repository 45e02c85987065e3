#ifndef TALLY_COMPILER_LOWERING_GROUP_H
#define TALLY_COMPILER_LOWERING_GROUP_H

#include "compiler/lowering/GroupFunction.h"
#include "compiler/lowering/Step.h"

namespace mlir::tally {

/// Emits the work of one group on `count` elements or states: each worker's
/// steps over its span, then the join of the workers. One lane of the group
/// runs what `consume` emits for the joined state, if the source has one.
void emitGroup(GroupFunction &function, const Source &source,
               ScheduleAttr schedule, Value count,
               function_ref<void(ValueRange)> consume);

/// Bytes of `tally.shared` memory that each worker of such a group needs.
unsigned getSharedBytesPerWorker(const StateFields &state);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_GROUP_H
