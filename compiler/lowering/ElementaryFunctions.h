// exp, log, tanh and rsqrt of f32 or f64, from basic operations and without a
// branch. Every step is part of the specification (docs/functions.md), since it
// decides the last bit.

#ifndef TALLY_COMPILER_LOWERING_ELEMENTARYFUNCTIONS_H
#define TALLY_COMPILER_LOWERING_ELEMENTARYFUNCTIONS_H

#include "compiler/lowering/CodeBuilder.h"

namespace mlir::tally {

Value emitExp(CodeBuilder &b, Value x);
Value emitLog(CodeBuilder &b, Value x);
Value emitTanh(CodeBuilder &b, Value x);
Value emitRsqrt(CodeBuilder &b, Value x);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_ELEMENTARYFUNCTIONS_H
