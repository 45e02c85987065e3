// C++ expressions as text. An integer of the IR is an unsigned integer of C++,
// where arithmetic wraps, and an index has 64 bits.

#ifndef TALLY_COMPILER_TARGETS_TILE_POPLAR_SYNTAX_H
#define TALLY_COMPILER_TARGETS_TILE_POPLAR_SYNTAX_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tally::poplar {

/// An expression's outermost operator, from the tightest to the loosest.
enum class Form : uint8_t {
  Atom, ///< A name or a literal, which is as short to repeat as a variable.
  Postfix,
  Prefix,
  Product,
  Sum,
  Bitwise,
  Comparison,
  Logical,
  Conditional,
};

struct Expr {
  std::string text;
  Form form = Form::Atom;
  /// The operator of a binary expression.
  StringRef symbol = {};
  /// The same number in a narrower type, if that is shorter to write.
  std::string narrower = {};
  /// Of a test for equality, the opposite test.
  std::string opposite = {};

  /// For where C++ widens by itself, so that no cast or suffix is needed.
  Expr plain() const;
  bool mentions(StringRef name) const;
  bool readsMemory() const { return StringRef(text).contains('['); }
};

Expr call(const Twine &function, ArrayRef<Expr> arguments);
Expr convert(Type type, const Expr &value);
Expr subscript(const Expr &array, const Expr &position);
Expr prefix(StringRef symbol, const Expr &operand);
/// `symbol` must outlive the result.
Expr binary(const Expr &lhs, StringRef symbol, const Expr &rhs);
Expr logicalNot(const Expr &condition);
Expr conditional(const Expr &condition, const Expr &ifTrue,
                 const Expr &ifFalse);

/// Empty if a codelet has no such scalar type.
StringRef getTypeName(Type type);
unsigned getWidth(Type type);

/// Extends an unsigned integer.
Expr widen(Type type, const Expr &value);
/// A literal that has the value's type, or promotes as that would.
Expr integerLiteral(const APInt &value);
/// `value` is finite.
Expr floatLiteral(float value);

} // namespace mlir::tally::poplar

#endif // TALLY_COMPILER_TARGETS_TILE_POPLAR_SYNTAX_H
