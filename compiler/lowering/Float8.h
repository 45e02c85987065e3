// Conversions of fp8, which the code holds as integers on every target.

#ifndef TALLY_COMPILER_LOWERING_FLOAT8_H
#define TALLY_COMPILER_LOWERING_FLOAT8_H

#include "compiler/lowering/CodeBuilder.h"

namespace mlir::tally {

/// Whether this is an fp8 type, or a vector of one.
bool isFloat8(Type type);

Value float8ToF32(CodeBuilder &b, Value value);

/// Rounds to nearest even. What overflows becomes the greatest finite value if
/// `saturate`, and else an infinity, or NaN in a type that has none.
Value f32ToFloat8(CodeBuilder &b, Value value, Type element, bool saturate);

/// The same, for a machine that has the saturating `tally.cast`.
Value f32ToFloat8Natively(CodeBuilder &b, Value value, Type element,
                          bool saturate);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_FLOAT8_H
