#ifndef TALLY_COMPILER_LOWERING_STREAMS_H
#define TALLY_COMPILER_LOWERING_STREAMS_H

#include "compiler/lowering/CodeBuilder.h"

namespace mlir::tally {

/// Where a worker goes once it has come as far as `position`, so that its steps
/// take turns among the streams. What does not divide evenly comes last.
Value dealToStreams(CodeBuilder &b, unsigned streams, unsigned stepBits,
                    Value begin, Value end, Value position);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_STREAMS_H
