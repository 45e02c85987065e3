#ifndef TALLY_KERNELBUILDER_H
#define TALLY_KERNELBUILDER_H

#include "tally/Expr.h"

#include <functional>

namespace tally {

class Kernel;

/// Writes a kernel, which is a function of one row of elements:
///
///   KernelBuilder k("squares");
///   Expr x = k.row<float>("x");
///   k.result("total", sum(x * x));
///   Kernel squares = k.finish();
///
/// A mistake throws an Error that names the caller's line, and leaves the
/// builder usable. Copies write the same kernel, from one thread at a time.
class KernelBuilder {
public:
  explicit KernelBuilder(std::string_view name, Location where = TALLY_HERE);
  // There is no move, so that no builder is ever empty.
  KernelBuilder(const KernelBuilder &) = default;
  KernelBuilder &operator=(const KernelBuilder &) = default;

  // Arguments, in the order in which a call passes them.

  Expr row(std::string_view name, DType dtype, Location where = TALLY_HERE);
  /// A row of 0, 1, 2... with no memory behind it. A call passes `indices(n)`.
  Expr indices(std::string_view name, Location where = TALLY_HERE);
  Expr scalar(std::string_view name, DType dtype, Location where = TALLY_HERE);
  /// A scalar that a call may leave out, and then is this number.
  Expr scalar(std::string_view name, DType dtype, const ExprArg &defaultValue);
  /// Refuses a call that passes this float scalar a negative value or a NaN.
  void requireNonNegative(const Expr &argument, Location where = TALLY_HERE);

  template <ElementType T>
  Expr row(std::string_view name, Location where = TALLY_HERE) {
    return row(name, dtypeOf<T>, where);
  }
  template <ElementType T>
  Expr scalar(std::string_view name, Location where = TALLY_HERE) {
    return scalar(name, dtypeOf<T>, where);
  }
  template <ElementType T>
  Expr scalar(std::string_view name, const ExprArg &defaultValue) {
    return scalar(name, dtypeOf<T>, defaultValue);
  }

  // Other values. All that count are i64.

  Expr constant(DType dtype, const ExprArg &number);
  /// The number of elements in the row.
  Expr length(Location where = TALLY_HERE);
  /// The number of each element within its row, from 0.
  Expr index(Location where = TALLY_HERE);
  /// Where the row is a whole list, the position of each element's tensor and
  /// the index of that tensor's first element. Otherwise 0.
  Expr member(Location where = TALLY_HERE);
  Expr memberStart(Location where = TALLY_HERE);
  /// What `value` would read back as, once stored in this row argument. That
  /// rounds it for a member of a list whose type is narrower than the kernel's.
  Expr asStored(const ExprArg &value, const Expr &argument);

  // Reductions. The combiner is called once, now. It must be associative and
  // commutative up to rounding, and may use scalars but no row. `init` is
  // joined once and is the result for no elements; without it, that is 0.

  using Combiner = std::function<Expr(const Expr &, const Expr &)>;
  Expr reduce(const Expr &row, const Combiner &combine,
              Location where = TALLY_HERE);
  Expr reduce(const Expr &row, const ExprArg &init, const Combiner &combine,
              Location where = TALLY_HERE);

  using TupleCombiner = std::function<Tuple(const Tuple &, const Tuple &)>;
  Tuple reduce(const Tuple &rows, const TupleCombiner &combine,
               Location where = TALLY_HERE);
  Tuple reduce(const Tuple &rows, const std::vector<ExprArg> &init,
               const TupleCombiner &combine, Location where = TALLY_HERE);

  // Results, in order.

  void result(std::string_view name, const Expr &value,
              Location where = TALLY_HERE);
  /// Writes `value` over a row argument, whose name the result takes.
  void resultInPlace(const Expr &argument, const ExprArg &value);

  /// Ends the use of this builder and of its Exprs.
  Kernel finish(Location where = TALLY_HERE);

private:
  friend class detail::Graph;
  explicit KernelBuilder(std::shared_ptr<detail::Graph> graph)
      : graph(std::move(graph)) {}

  std::shared_ptr<detail::Graph> graph;
};

// Ready reductions, with the types and the bits of the library's kernels. Those
// that total floats do so in f32 or wider; sums of integers have 64 bits.

Expr sum(const Expr &row, Location where = TALLY_HERE);
Expr prod(const Expr &row, Location where = TALLY_HERE);
Expr min(const Expr &row, Location where = TALLY_HERE);
Expr max(const Expr &row, Location where = TALLY_HERE);
Expr any(const Expr &row, Location where = TALLY_HERE);
Expr all(const Expr &row, Location where = TALLY_HERE);
Expr argmin(const Expr &row, Location where = TALLY_HERE);
Expr argmax(const Expr &row, Location where = TALLY_HERE);
Expr mean(const Expr &row, Location where = TALLY_HERE);
Expr var(const Expr &row, Location where = TALLY_HERE);
Expr norm(const Expr &row, Location where = TALLY_HERE);

// Checks of a row of floats. They are true also if `init` is.

Expr hasNaN(const Expr &row, const ExprArg &init = false,
            Location where = TALLY_HERE);
Expr hasInf(const Expr &row, const ExprArg &init = false,
            Location where = TALLY_HERE);
Expr hasNaNOrInf(const Expr &row, const ExprArg &init = false,
                 Location where = TALLY_HERE);

} // namespace tally

#endif // TALLY_KERNELBUILDER_H
