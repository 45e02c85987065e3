// The arithmetic of a kernel. The operands of an operation have one type, which
// a number among them takes: nothing is promoted.

#ifndef TALLY_EXPR_H
#define TALLY_EXPR_H

#include "tally/ElementType.h"

#include <initializer_list>
#include <memory>
#include <optional>
#include <source_location>
#include <string_view>
#include <vector>

namespace tally {

class ExprArg;
class KernelBuilder;
namespace detail {
class Graph;
} // namespace detail

/// The line that an Error blames: the caller's, unless another is given. The
/// name of the file need last only through the call.
struct Location {
  Location(std::source_location place)
      : file(place.file_name()), line(place.line()), column(place.column()) {}
  Location(std::string_view file, unsigned line) : file(file), line(line) {}

  std::string_view file;
  unsigned line;
  unsigned column = 0;
};

// A function that wrapped this would report its own line.
#define TALLY_HERE std::source_location::current()

/// A value that a kernel computes: a scalar, or an element of a row. Whatever
/// is computed from a row is a row.
class Expr {
public:
  // There is no move, so that no Expr is ever empty.
  Expr(const Expr &) = default;
  Expr &operator=(const Expr &) = default;

  DType dtype() const;
  bool isRow() const;
  KernelBuilder builder() const;

  /// Converts, rounding once. Integers wrap, and a float saturates an integer.
  Expr as(DType to, Location where = TALLY_HERE) const;
  /// Likewise, but what lies past a float's greatest finite value becomes that.
  Expr asSaturated(DType to, Location where = TALLY_HERE) const;
  /// The same bits, as another type of the same size.
  Expr bitcast(DType to, Location where = TALLY_HERE) const;

  template <ElementType T>
  Expr as(Location where = TALLY_HERE) const {
    return as(dtypeOf<T>, where);
  }

private:
  friend class detail::Graph;
  Expr(std::shared_ptr<detail::Graph> graph, unsigned node)
      : graph(std::move(graph)), node(node) {}

  std::shared_ptr<detail::Graph> graph;
  unsigned node;
};

/// An Expr or a number, and the line that uses it. Operators take these because
/// they can have no default arguments.
class ExprArg {
public:
  ExprArg(const Expr &expr, Location where = TALLY_HERE)
      : expr(expr), where(where) {}
  ExprArg(Scalar number, Location where = TALLY_HERE)
      : number(number), where(where) {}
  template <ElementType T>
  ExprArg(T number, Location where = TALLY_HERE)
      : number(toScalar(number)), where(where) {}

private:
  friend class detail::Graph;

  std::optional<Expr> expr;
  Scalar number;
  Location where;
};

// Of integers and floats.
Expr operator+(const ExprArg &a, const ExprArg &b);
Expr operator-(const ExprArg &a, const ExprArg &b);
Expr operator*(const ExprArg &a, const ExprArg &b);
Expr operator/(const ExprArg &a, const ExprArg &b);
Expr operator-(const ExprArg &x);
Expr abs(const ExprArg &x);

// Of integers.
Expr operator%(const ExprArg &a, const ExprArg &b);
Expr operator<<(const ExprArg &a, const ExprArg &b);
Expr operator>>(const ExprArg &a, const ExprArg &b);
Expr operator~(const ExprArg &x);

// Of integers and bools.
Expr operator&(const ExprArg &a, const ExprArg &b);
Expr operator|(const ExprArg &a, const ExprArg &b);
Expr operator^(const ExprArg &a, const ExprArg &b);

// Of bools.
Expr operator&&(const ExprArg &a, const ExprArg &b);
Expr operator||(const ExprArg &a, const ExprArg &b);
Expr operator!(const ExprArg &x);

// Of floats.
Expr sqrt(const ExprArg &x);
Expr rsqrt(const ExprArg &x);
Expr exp(const ExprArg &x);
Expr log(const ExprArg &x);
Expr tanh(const ExprArg &x);
Expr floor(const ExprArg &x);
Expr ceil(const ExprArg &x);
Expr trunc(const ExprArg &x);
Expr roundEven(const ExprArg &x);
Expr copySign(const ExprArg &magnitude, const ExprArg &sign);
Expr fma(const ExprArg &a, const ExprArg &b, const ExprArg &addend);
/// Replaces any NaN with the positive quiet one.
Expr canonicalNaN(const ExprArg &x);

// Of any type. Only != holds for a NaN.
Expr operator==(const ExprArg &a, const ExprArg &b);
Expr operator!=(const ExprArg &a, const ExprArg &b);
Expr operator<(const ExprArg &a, const ExprArg &b);
Expr operator<=(const ExprArg &a, const ExprArg &b);
Expr operator>(const ExprArg &a, const ExprArg &b);
Expr operator>=(const ExprArg &a, const ExprArg &b);
Expr isNaN(const ExprArg &x);
Expr isInf(const ExprArg &x);
Expr isFinite(const ExprArg &x);
/// These two propagate NaN, and put -0 below +0.
Expr minimum(const ExprArg &a, const ExprArg &b);
Expr maximum(const ExprArg &a, const ExprArg &b);
/// Two numbers keep their C++ type.
Expr select(const ExprArg &condition, const ExprArg &ifTrue,
            const ExprArg &ifFalse);
/// The row in which every element is `x`.
Expr broadcast(const ExprArg &x);

Expr &operator+=(Expr &a, const ExprArg &b);
Expr &operator-=(Expr &a, const ExprArg &b);
Expr &operator*=(Expr &a, const ExprArg &b);
Expr &operator/=(Expr &a, const ExprArg &b);
Expr &operator%=(Expr &a, const ExprArg &b);
Expr &operator<<=(Expr &a, const ExprArg &b);
Expr &operator>>=(Expr &a, const ExprArg &b);
Expr &operator&=(Expr &a, const ExprArg &b);
Expr &operator|=(Expr &a, const ExprArg &b);
Expr &operator^=(Expr &a, const ExprArg &b);

/// The state of a reduction that has several fields.
class Tuple {
public:
  /// An integer or an enumerator, and the line that uses it.
  struct Index {
    template <std::convertible_to<size_t> T>
    Index(T value, Location where = TALLY_HERE) : value(value), where(where) {}

    size_t value;
    Location where;
  };

  Tuple(std::initializer_list<Expr> fields) : fields(fields) {}
  explicit Tuple(std::vector<Expr> fields) : fields(std::move(fields)) {}

  size_t size() const { return fields.size(); }
  Expr operator[](Index index) const;
  auto begin() const { return fields.begin(); }
  auto end() const { return fields.end(); }

private:
  std::vector<Expr> fields;
};

} // namespace tally

#endif // TALLY_EXPR_H
