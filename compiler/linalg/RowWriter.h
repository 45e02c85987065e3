#ifndef TALLY_COMPILER_LINALG_ROWWRITER_H
#define TALLY_COMPILER_LINALG_ROWWRITER_H

#include "compiler/linalg/Axes.h"
#include "dialect/Dialect.h"

namespace mlir::tally {

/// The operands whose elements an op needs, and not just their shapes.
OperandRange getReadOperands(Operation *op);

/// Writes a function's values into a kernel. A value that varies along the row
/// becomes a row there, and any other a scalar.
class RowWriter {
public:
  using Values = SmallVector<Value>;
  /// From the arguments of a body to what it yields.
  using Body = function_ref<FailureOr<Values>(ValueRange)>;

  RowWriter(KernelOp kernel, const FunctionAxes &axes);

  enum class Wanted : uint8_t { Cheapest, Rows };

  /// Computes values in the body of a nest, or any that `converted` holds.
  FailureOr<Values> evaluate(Block *body, ValueRange sources, Wanted wanted);
  /// Computes these values by these ops, whose other operands are converted.
  FailureOr<Values> evaluate(ArrayRef<Operation *> ops, ValueRange sources,
                             Wanted wanted);

  FailureOr<Values> map(ValueRange rows, Body body);
  FailureOr<Values> reduce(ValueRange rows, ValueRange init, Body combiner);

  /// Inserts at the end of the kernel, or of the body that is being written.
  ImplicitLocOpBuilder b;
  const FunctionAxes &axes;
  /// The kernel's value for each of the function's.
  DenseMap<Value, Value> converted;
  /// The axes whose extents were added to the kernel's arguments.
  std::vector<int64_t> passedExtents;

private:
  FailureOr<Values> write(Region &region, TypeRange arguments, Body body);
  FailureOr<Value> convert(Operation *op, ValueRange operands);
  FailureOr<Value> getIndex(Operation *op);
  Value getExtent(int64_t axis);
  Value getConstant(int64_t value);

  KernelOp kernel;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_ROWWRITER_H
