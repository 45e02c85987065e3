#ifndef TALLY_COMPILER_BUILDER_EXPR_H
#define TALLY_COMPILER_BUILDER_EXPR_H

#include "tally/DType.h"

#include "mlir/IR/Value.h"

#include <variant>

namespace mlir::tally {

using ::tally::DType;
class KernelBuilder;

/// A scalar, or an element of a row: whatever is computed from a row is a row.
struct Expr {
  /// As `tally.cast`.
  Expr as(DType to) const;

  KernelBuilder *kernel;
  Value value;
  DType dtype;
};

/// A number that takes the type of what it is used with.
using Literal = std::variant<int64_t, double>;

/// The operands of one operation have one type, and at least one is an Expr.
struct Term {
  Term(Expr expr) : expr(expr) {}
  Term(int literal) : literal(int64_t(literal)) {}
  Term(double literal) : literal(literal) {}

  std::optional<Expr> expr;
  Literal literal;
};

Expr operator+(Term a, Term b);
Expr operator-(Term a, Term b);
Expr operator*(Term a, Term b);
Expr operator/(Term a, Term b);
Expr operator&(Term a, Term b);
Expr operator|(Term a, Term b);
Expr operator!(Expr flag);

// Only != holds for NaN.
Expr operator==(Term a, Term b);
Expr operator!=(Term a, Term b);
Expr operator<(Term a, Term b);
Expr operator<=(Term a, Term b);
inline Expr operator>(Term a, Term b) { return b < a; }
inline Expr operator>=(Term a, Term b) { return b <= a; }

// These propagate NaN, and put -0 below +0.
Expr minimum(Term a, Term b);
Expr maximum(Term a, Term b);

Expr select(Expr condition, Term ifTrue, Term ifFalse);

// Of floats.
Expr abs(Expr x);
Expr sqrt(Expr x);

// Of any type.
Expr isNaN(Expr x);
Expr isInf(Expr x);
Expr isFinite(Expr x);

} // namespace mlir::tally

#endif // TALLY_COMPILER_BUILDER_EXPR_H
