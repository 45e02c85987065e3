#include "compiler/linalg/Passes.h"
#include "compiler/linalg/Reductions.h"
#include "compiler/linalg/Scalars.h"
#include "compiler/linalg/SpaceAttribute.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tally {
#define GEN_PASS_DEF_CONVERTLINALGTOTALLY
#include "compiler/linalg/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using Values = RowWriter::Values;
using enum RowWriter::Wanted;

/// The values whose elements the results need. Front ends leave others behind,
/// such as the position of a softmax's maximum, and those may be anything.
static DenseSet<Value> findNeeded(func::FuncOp function) {
  DenseSet<Value> needed;
  Values pending = function.front().getTerminator()->getOperands();
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!needed.insert(value).second)
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      Operation *owner = argument.getOwner()->getParentOp();
      if (owner != function)
        pending.push_back(owner->getOperand(argument.getArgNumber()));
    } else if (classify(value.getDefiningOp()) == SourceKind::Nest) {
      pending.push_back(
          LoopNest(value.getDefiningOp())
              .getYielded(cast<OpResult>(value).getResultNumber()));
    } else {
      llvm::append_range(pending, getReadOperands(value.getDefiningOp()));
    }
  }
  return needed;
}

namespace {

class Converter {
public:
  Converter(func::FuncOp function, KernelOp kernel, const FunctionAxes &axes)
      : function(function), kernel(kernel), axes(axes), writer(kernel, axes),
        needed(findNeeded(function)) {}

  LogicalResult convert() {
    if (failed(addArguments()))
      return failure();
    for (Operation &op : function.front().without_terminator())
      if (failed(convert(&op)))
        return failure();
    if (failed(addResults()))
      return failure();
    finishSignature();
    return verify(kernel);
  }

private:
  /// With no axis at all, the one element is the row.
  bool isRow(unsigned operand) const {
    return axes.space.extents.empty() ||
           llvm::any_of(axes.space.operandAxes[operand],
                        [&](int64_t axis) { return axes.isRowAxis(axis); });
  }

  LogicalResult addArguments() {
    for (BlockArgument argument : function.getArguments()) {
      Type type = getKernelType(argument.getType());
      if (!isScalarType(type))
        return emitError(argument.getLoc(), "a kernel has no elements of type ")
               << type;
      if (isa<TensorType>(argument.getType()) && isRow(argument.getArgNumber()))
        type = getRowType(type);
      writer.converted[argument] =
          kernel.getBody()->addArgument(type, argument.getLoc());
    }
    if (llvm::none_of(kernel.getBody()->getArgumentTypes(), isRowType))
      return function.emitOpError("needs a tensor argument that runs along an "
                                  "axis which it reduces, or else any axis");
    return success();
  }

  LogicalResult convert(Operation *op) {
    Values results;
    llvm::copy_if(op->getResults(), std::back_inserter(results),
                  [&](Value result) { return needed.contains(result); });
    if (results.empty())
      return success();
    writer.b.setLoc(op->getLoc());
    FailureOr<Values> values = classify(op) == SourceKind::Nest
                                   ? convertNest(LoopNest(op), results)
                                   : writer.evaluate(op, results, Cheapest);
    if (failed(values))
      return failure();
    for (auto [result, value] : llvm::zip_equal(results, *values))
      writer.converted[result] = value;
    return success();
  }

  FailureOr<Values> convertNest(const LoopNest &nest, ValueRange results) {
    for (auto [argument, operand] :
         llvm::zip(nest.body->getArguments(), nest.op->getOperands()))
      if (Value value = writer.converted.lookup(operand))
        writer.converted[argument] = value;
    auto positions = llvm::map_range(results, [](Value result) {
      return cast<OpResult>(result).getResultNumber();
    });
    Values values;
    if (!axes.reducedBy.contains(nest.op)) {
      for (unsigned position : positions)
        values.push_back(nest.getYielded(position));
      return writer.evaluate(nest.body, values, Cheapest);
    }
    for (unsigned position : positions) {
      FailureOr<Value> value = convertReduction(writer, nest, position);
      if (failed(value))
        return failure();
      values.push_back(*value);
    }
    return values;
  }

  LogicalResult addResults() {
    Operation *end = function.front().getTerminator();
    writer.b.setLoc(end->getLoc());
    Values returned;
    for (auto [position, source] : llvm::enumerate(end->getOperands())) {
      FailureOr<Values> value = writer.evaluate(
          ArrayRef<Operation *>(), source,
          isRow(function.getNumArguments() + position) ? Rows : Cheapest);
      if (failed(value))
        return failure();
      returned.push_back(value->front());
    }
    ReturnOp::create(writer.b, returned);
    return success();
  }

  Attribute describe(const Twine &name, Type type) {
    return ParameterAttr::get(kernel.getContext(), writer.b.getStringAttr(name),
                              type, /*isUnsigned=*/false, /*inPlace=*/false,
                              TypedAttr(), /*isNonNegative=*/false);
  }

  void finishSignature() {
    IterationSpace space = axes.space;
    space.passedExtents = writer.passedExtents;
    unsigned given = function.getNumArguments();
    space.operandAxes.insert(space.operandAxes.begin() + given,
                             space.passedExtents.size(), {});
    setSpace(kernel, space);

    SmallVector<Attribute> inputs, outputs;
    for (auto [i, type] : llvm::enumerate(kernel.getBody()->getArgumentTypes()))
      inputs.push_back(
          i < given ? describe("arg" + Twine(i), type)
                    : describe("extent" + Twine(space.passedExtents[i - given]),
                               type));
    TypeRange results = kernel.getBody()->back().getOperandTypes();
    for (auto [i, type] : llvm::enumerate(results))
      outputs.push_back(results.size() == 1
                            ? describe("result", type)
                            : describe("result" + Twine(i), type));
    kernel.setInputsAttr(writer.b.getArrayAttr(inputs));
    kernel.setOutputsAttr(writer.b.getArrayAttr(outputs));
  }

  func::FuncOp function;
  KernelOp kernel;
  const FunctionAxes &axes;
  RowWriter writer;
  DenseSet<Value> needed;
};

struct ConvertLinalgToTallyPass
    : mlir::tally::impl::ConvertLinalgToTallyBase<ConvertLinalgToTallyPass> {
  void runOnOperation() override {
    for (auto function :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      if (failed(convertToKernel(function)))
        signalPassFailure();
  }
};

} // namespace

FailureOr<KernelOp> mlir::tally::convertToKernel(func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().getTerminator()))
    return function.emitOpError("needs a body of one block, which returns");
  FailureOr<FunctionAxes> axes = findAxes(function);
  if (failed(axes))
    return failure();

  std::string name = function.getName().str();
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  OpBuilder b(function);
  auto kernel = KernelOp::create(b, function.getLoc(), name, b.getArrayAttr({}),
                                 b.getArrayAttr({}), RowsAttr());
  kernel.getBodyRegion().emplaceBlock();
  if (failed(Converter(function, kernel, *axes).convert())) {
    kernel.erase();
    return failure();
  }
  function.erase();
  return kernel;
}
