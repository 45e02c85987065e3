#ifndef TALLY_COMPILER_TARGETS_TILE_POPLAR_POPLAR_H
#define TALLY_COMPILER_TARGETS_TILE_POPLAR_POPLAR_H

#include "dialect/Dialect.h"

namespace mlir::tally {

/// C++ for the named codelets of a program, as `--tally-to-tile` leaves them.
FailureOr<std::string> generatePoplar(ProgramOp program,
                                      ArrayRef<std::string> codelets);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_POPLAR_POPLAR_H
