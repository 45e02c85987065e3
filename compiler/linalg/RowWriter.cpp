#include "compiler/linalg/RowWriter.h"
#include "compiler/linalg/Scalars.h"
#include "compiler/linalg/Upstream.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tally;
using Values = RowWriter::Values;

OperandRange mlir::tally::getReadOperands(Operation *op) {
  switch (classify(op)) {
  case SourceKind::Empty:
  case SourceKind::Dim:
    return op->getOperands().take_front(0);
  case SourceKind::Reshape:
  case SourceKind::Extract:
    return op->getOperands().take_front(1);
  default:
    return op->getOperands();
  }
}

static int64_t getIndexedAxis(const FunctionAxes &axes, Operation *index) {
  return axes.ofOp.at(index->getParentOp())[getIndexedLoop(index)];
}

static SmallVector<Type> getElementTypes(ValueRange rows) {
  return llvm::map_to_vector(rows.getTypes(), getKernelType);
}

RowWriter::RowWriter(KernelOp kernel, const FunctionAxes &axes)
    : b(ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), kernel.getBody())),
      axes(axes), kernel(kernel) {}

FailureOr<Values> RowWriter::write(Region &region, TypeRange arguments,
                                   Body body) {
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&region, {}, arguments,
                               SmallVector(arguments.size(), b.getLoc()));
  FailureOr<Values> yielded = body(block->getArguments());
  if (succeeded(yielded))
    YieldOp::create(b, *yielded);
  return yielded;
}

FailureOr<Values> RowWriter::map(ValueRange rows, Body body) {
  // The body comes first, as it gives the types of the results.
  Location loc = b.getLoc();
  Region element(kernel);
  FailureOr<Values> yielded = write(element, getElementTypes(rows), body);
  if (failed(yielded))
    return failure();
  SmallVector<Type> types;
  for (Value value : *yielded)
    types.push_back(getRowType(value.getType()));
  auto op = MapOp::create(b, loc, types, rows);
  op.getElement().takeBody(element);
  return Values(op.getResults());
}

FailureOr<Values> RowWriter::reduce(ValueRange rows, ValueRange init,
                                    Body combiner) {
  SmallVector<Type> state = getElementTypes(rows);
  auto op = ReduceOp::create(b, state, rows, init);
  if (failed(write(op.getCombiner(),
                   llvm::to_vector(llvm::concat<Type>(state, state)),
                   combiner)))
    return failure();
  return Values(op.getResults());
}

Value RowWriter::getConstant(int64_t value) {
  return arith::ConstantOp::create(b, b.getI64IntegerAttr(value));
}

Value RowWriter::getExtent(int64_t axis) {
  const IterationSpace &space = axes.space;
  if (space.extents[axis] != IterationSpace::none)
    return getConstant(space.extents[axis]);
  if (axes.isRowAxis(axis) && space.extents.size() == space.rowRank + 1)
    return LengthOp::create(b);
  Block *body = kernel.getBody();
  if (!llvm::is_contained(passedExtents, axis)) {
    passedExtents.push_back(axis);
    body->addArgument(b.getI64Type(), kernel.getLoc());
  }
  return body->getArguments().take_back(
      passedExtents
          .size())[llvm::find(passedExtents, axis) - passedExtents.begin()];
}

FailureOr<Value> RowWriter::getIndex(Operation *op) {
  int64_t axis = getIndexedAxis(axes, op);
  if (axis == IterationSpace::none)
    return getConstant(0);
  if (!axes.isRowAxis(axis))
    return op->emitOpError("counts along an axis that the function does not "
                           "reduce, but a kernel cannot tell its rows apart");
  Value index = IndexOp::create(b);
  for (int64_t inner = std::ssize(axes.space.extents) - 1; inner > axis;
       --inner)
    index = DivOp::create(b, index, getExtent(inner), /*isUnsigned=*/true);
  if (axes.isRowAxis(axis - 1))
    index = RemOp::create(b, index, getExtent(axis), /*isUnsigned=*/true);
  return index;
}

FailureOr<Value> RowWriter::convert(Operation *op, ValueRange operands) {
  b.setLoc(op->getLoc());
  switch (classify(op)) {
  case SourceKind::Index:
    return getIndex(op);
  case SourceKind::Dim:
    return axes.sizes.contains(op) ? getConstant(axes.sizes.at(op))
                                   : getExtent(axes.ofOp.at(op).front());
  case SourceKind::Empty:
    return op->emitOpError(
        "has its elements read, but they are undefined; fill it first");
  case SourceKind::Cast:
  case SourceKind::Reshape:
  case SourceKind::Extract:
    return operands.front();
  default:
    return convertScalarOp(b, op, operands);
  }
}

FailureOr<Values> RowWriter::evaluate(ArrayRef<Operation *> ops,
                                      ValueRange sources, Wanted wanted) {
  llvm::SetVector<Value> rows;
  bool varies = wanted == Wanted::Rows;
  auto noteRows = [&](ValueRange values) {
    for (Value value : values)
      if (Value own = converted.lookup(value); own && isRowType(own.getType()))
        rows.insert(own);
  };
  noteRows(sources);
  for (Operation *op : ops) {
    noteRows(getReadOperands(op));
    varies |= classify(op) == SourceKind::Index &&
              getIndexedAxis(axes, op) != IterationSpace::none;
  }

  auto body = [&](ValueRange elements) -> FailureOr<Values> {
    // Keyed by the kernel's rows, and by the results of `ops`.
    DenseMap<Value, Value> local;
    for (auto [row, element] : llvm::zip(rows, elements))
      local[row] = element;
    auto lookUp = [&](Value value) {
      Value own = converted.lookup_or(value, value);
      return local.lookup_or(own, own);
    };
    for (Operation *op : ops) {
      FailureOr<Value> result =
          convert(op, llvm::map_to_vector(getReadOperands(op), lookUp));
      if (failed(result))
        return failure();
      local[op->getResult(0)] = *result;
    }
    return Values(llvm::map_range(sources, lookUp));
  };
  if (!varies && rows.empty())
    return body({});
  auto isConvertedRow = [&](Value value) {
    return rows.contains(converted.lookup(value));
  };
  if (llvm::all_of(sources, isConvertedRow))
    return Values(llvm::map_range(
        sources, [&](Value value) { return converted.at(value); }));
  return map(rows.getArrayRef(), body);
}

FailureOr<Values> RowWriter::evaluate(Block *body, ValueRange sources,
                                      Wanted wanted) {
  DenseSet<Value> needed(llvm::from_range, sources);
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::reverse(*body)) {
    if (llvm::none_of(op.getResults(),
                      [&](Value result) { return needed.contains(result); }))
      continue;
    ops.push_back(&op);
    needed.insert_range(getReadOperands(&op));
  }
  std::ranges::reverse(ops);
  return evaluate(ops, sources, wanted);
}
