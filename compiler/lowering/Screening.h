// Carrying a number beside each value costs more than finding the best value.
// So a worker can screen its trips by value, and number only the best of them.

#ifndef TALLY_COMPILER_LOWERING_SCREENING_H
#define TALLY_COMPILER_LOWERING_SCREENING_H

#include "compiler/lowering/Function.h"
#include "compiler/lowering/Source.h"

namespace mlir::tally {

/// For a worker whose lanes all serve one row.
bool canScreen(const Source &source, ScheduleAttr schedule);

/// Gives the first lane the state of the elements from `begin` that lie before
/// `end`.
Values emitScreenedRange(FunctionBuilder &function, const Source &source,
                         ScheduleAttr schedule, Value begin, Value end);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_SCREENING_H
