#ifndef TALLY_COMPILER_BUILDER_EMIT_H
#define TALLY_COMPILER_BUILDER_EMIT_H

#include "compiler/builder/Graph.h"
#include "dialect/Dialect.h"

#include "mlir/IR/BuiltinOps.h"

namespace tally::detail {

/// Adds to `module` a kernel with what the results of `graph` need.
mlir::tally::KernelOp emitKernel(const Graph &graph, mlir::ModuleOp module);

/// The value with these bits.
mlir::TypedAttr getAttribute(mlir::Type type, uint64_t bits);

} // namespace tally::detail

#endif // TALLY_COMPILER_BUILDER_EMIT_H
