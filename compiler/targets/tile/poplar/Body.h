#ifndef TALLY_COMPILER_TARGETS_TILE_POPLAR_BODY_H
#define TALLY_COMPILER_TARGETS_TILE_POPLAR_BODY_H

#include "compiler/targets/tile/poplar/Helpers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tally::poplar {

/// The statements of a codelet's `compute`, where `fields` name the arguments
/// of `function`. Fails with a diagnostic at an op that it cannot write.
FailureOr<std::string> writeBody(func::FuncOp function,
                                 ArrayRef<StringRef> fields, Helpers &helpers);

} // namespace mlir::tally::poplar

#endif // TALLY_COMPILER_TARGETS_TILE_POPLAR_BODY_H
