#ifndef TALLY_DIALECT_DIALECT_H
#define TALLY_DIALECT_DIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::tally {

/// Bits of an element's number that lie within its leaf.
inline constexpr unsigned leafBits = 10;

/// Whether a kernel may compute with this type.
bool isScalarType(Type type);
/// Whether this is `tensor<?xT>` of such a type.
bool isRowType(Type type);
RankedTensorType getRowType(Type element);
/// The type that a kernel sees for one that may be a `ui8` or an `si8`.
Type getSignless(Type type);
/// Whether an op stands only in the body of a map, whatever its operands.
bool isOnlyForElements(Operation *op);

} // namespace mlir::tally

#include "dialect/Dialect.h.inc"
#include "dialect/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/Attributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/Types.h.inc"
#define GET_OP_CLASSES
#include "dialect/Ops.h.inc"

#endif // TALLY_DIALECT_DIALECT_H
