#ifndef TALLY_COMPILER_LOWERING_ELEMENT_H
#define TALLY_COMPILER_LOWERING_ELEMENT_H

#include "compiler/lowering/Function.h"
#include "compiler/lowering/Source.h"

namespace mlir::tally {

/// Copies a sweep's element body, for the elements in the slots of `inputs`.
/// `offsets` count from `stepStart`, the number of the step's first element.
/// Gives the outputs as they are to be stored, then the encoded state or its
/// key, then the values that were assumed to be finite.
Values emitElement(FunctionBuilder &function, const Source &source,
                   ValueRange inputs, Value stepStart, Value offsets);

/// Whether this asks if a value is NaN, Inf or neither.
bool isFiniteTest(Operation *op);

/// What the encoded value of a field counts from, or stands for.
Value getEncodingBase(CodeBuilder &b, const Source &source, const Field &field,
                      Value stepStart);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_ELEMENT_H
