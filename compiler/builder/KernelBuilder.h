#ifndef TALLY_COMPILER_BUILDER_KERNELBUILDER_H
#define TALLY_COMPILER_BUILDER_KERNELBUILDER_H

#include "compiler/builder/Expr.h"
#include "dialect/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tally {

using Exprs = SmallVector<Expr>;

/// Writes a `tally.kernel` from C++ expressions:
///
///   Expr x = k.row("x", DType::F16).as(DType::F32);
///   k.result("squares", k.reduce(x * x, 0, std::plus()));
class KernelBuilder {
public:
  KernelBuilder(ModuleOp module, StringRef name);

  Expr row(StringRef name, DType dtype);
  Expr scalar(StringRef name, DType dtype,
              std::optional<Literal> defaultValue = std::nullopt);
  Expr nonNegativeScalar(StringRef name, DType dtype,
                         std::optional<Literal> defaultValue = std::nullopt);
  Expr constant(DType dtype, Literal value);
  Expr index();
  Expr length();
  Expr member();
  Expr memberStart();
  /// What `value` reads back as, once stored in the argument `row`.
  Expr asStored(Expr value, Expr row);

  using Combiner = function_ref<Exprs(const Exprs &lhs, const Exprs &rhs)>;
  /// `init` is empty, or has a scalar for each row.
  Exprs reduce(ArrayRef<Expr> rows, ArrayRef<Expr> init, Combiner combine);
  Expr reduce(Expr row, Term init, function_ref<Expr(Term, Term)> combine);
  Expr check(CheckKind kind, Expr row, Expr init);

  void result(StringRef name, Expr value, bool inPlace = false);
  KernelOp finish();

  Type getType(DType dtype);
  /// A builder at the place for an op with these operands.
  ImplicitLocOpBuilder &after(ArrayRef<Expr> operands);

private:
  TypedAttr getAttribute(DType dtype, Literal value);
  ParameterAttr describe(StringRef name, Type type, DType dtype, bool inPlace,
                         TypedAttr defaultValue);
  SmallVector<Value> materializeRows(ArrayRef<Expr> rows);

  ImplicitLocOpBuilder b;
  KernelOp kernel;
  /// Ops on rows wait here, as ops on one element, until a map is needed.
  Block elementOps;
  SmallVector<Value> rowArguments;
  SmallVector<Attribute> inputs, outputs;
  SmallVector<Value> results;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_BUILDER_KERNELBUILDER_H
