#ifndef TALLY_COMPILER_TARGETS_TILE_POPLAR_ARITHMETIC_H
#define TALLY_COMPILER_TARGETS_TILE_POPLAR_ARITHMETIC_H

#include "compiler/targets/tile/poplar/Helpers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tally::poplar {

/// A value of the IR, and the C++ that gives it.
struct Operand {
  Value value;
  Expr expr;
};

/// C++ that gives the very bits of an `arith` or `math` op on scalars, or
/// nothing if the op is not known.
std::optional<Expr> spellArithmetic(Operation *op, ArrayRef<Operand> operands,
                                    Helpers &helpers);

Expr compareIntegers(arith::CmpIPredicate predicate, const Operand &lhs,
                     const Operand &rhs);

} // namespace mlir::tally::poplar

#endif // TALLY_COMPILER_TARGETS_TILE_POPLAR_ARITHMETIC_H
