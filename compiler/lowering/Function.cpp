#include "compiler/lowering/Function.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tally;

ProgramOp mlir::tally::createProgram(KernelOp kernel) {
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
  auto program = ProgramOp::create(b, kernel.getSymName(), kernel.getInputs(),
                                   kernel.getOutputs(), /*stateBytes=*/0);
  program->setAttr(passesAttrName, b.getI32IntegerAttr(llvm::range_size(
                                       kernel.getOps<SweepOp>())));
  b.createBlock(&program.getBodyRegion());
  ModuleOp::create(b, StringRef(ProgramOp::codeName));
  return program;
}

LogicalResult mlir::tally::verifyFused(KernelOp kernel) {
  for (Operation &op : kernel.getOps()) {
    if (isa<MapOp, ReduceOp, CheckOp>(op))
      return op.emitOpError("needs --tally-fuse before it is lowered");
    if (isa<SweepOp, MergeOp>(op) && !op.hasAttr("schedule"))
      return op.emitOpError("has no schedule; run a target's schedule pass");
  }
  for (Value result : kernel.getBody()->getTerminator()->getOperands())
    if (isRowType(result.getType()) && !result.getDefiningOp<SweepOp>())
      return kernel.emitOpError("needs --tally-fuse before it is lowered");
  return success();
}

bool mlir::tally::isUniform(Value value, Region &body) {
  return value.getParentRegion() != &body ||
         isa_and_present<arith::ConstantOp, LengthOp>(value.getDefiningOp());
}

FunctionBuilder::FunctionBuilder(KernelOp kernel, ProgramOp program,
                                 StringRef name)
    : b(kernel.getLoc(), kernel.getContext()), kernel(kernel) {
  b.setInsertionPointToEnd(cast<ModuleOp>(program.getCode()).getBody());
  function = func::FuncOp::create(b, (kernel.getSymName() + "_" + name).str(),
                                  b.getFunctionType({}, {}));
  b.setInsertionPointToStart(function.addEntryBlock());
}

void FunctionBuilder::finishFunction() {
  func::ReturnOp::create(b);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
}

Value FunctionBuilder::borrowStack(unsigned bytes) {
  constexpr int64_t cacheLine = 64;
  auto type = MemRefType::get({bytes}, b.getI8Type());
  if (!borrowed) {
    auto atEntry = ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), &getEntry());
    borrowed =
        memref::AllocaOp::create(atEntry, type, b.getI64IntegerAttr(cacheLine));
  } else if (borrowed.getType().getNumElements() < bytes) {
    borrowed.setType(type);
  }
  return arith::IndexCastOp::create(
      b, b.getI64Type(),
      memref::ExtractAlignedPointerAsIndexOp::create(b, borrowed));
}

Value FunctionBuilder::getScalar(Value value) {
  // A worklist, since a user's chain of scalar ops can be any length.
  Values pending = {value};
  while (!pending.empty()) {
    Value next = pending.back();
    Operation *op = next.getDefiningOp();
    if (scalars.contains(next))
      pending.pop_back();
    else if (!op)
      scalars.map(next, loadArgument(cast<BlockArgument>(next)));
    else if (isa<LengthOp>(op))
      scalars.map(next, b.broadcast(getLength(), rowSlots));
    else if (isa<arith::ConstantOp>(op))
      scalars.map(next, b.broadcast(b.clone(*op)->getResult(0), rowSlots));
    else if (auto merge = dyn_cast<MergeOp>(op))
      setScalars(merge.getState(), loadMerged(merge));
    else if (llvm::all_of(op->getOperands(),
                          [&](Value v) { return scalars.contains(v); }))
      b.clone(*op, scalars)
          ->getResult(0)
          .setType(withSlots(next.getType(), rowSlots));
    else
      llvm::append_range(pending, op->getOperands());
  }
  return scalars.lookup(value);
}

void FunctionBuilder::prepareScalars(Region &body) {
  for (Operation &op : body.getOps())
    for (Value operand : op.getOperands())
      if (isUniform(operand, body))
        getScalar(operand);
}

void FunctionBuilder::prepareArguments() {
  for (Value argument : kernel.getBody()->getArguments())
    if (!isRowType(argument.getType()) && !argument.use_empty())
      getScalar(argument);
}

void FunctionBuilder::setScalars(ValueRange kernelValues, ValueRange values) {
  scalars.map(kernelValues, values);
}

void FunctionBuilder::storeScalarResults() {
  Arrays results;
  Values values;
  for (OpOperand &result : kernel.getBody()->getTerminator()->getOpOperands()) {
    if (isRowType(result.get().getType()))
      continue;
    results.push_back(getScalarResult(result.getOperandNumber()));
    values.push_back(getScalar(result.get()));
  }
  storeEach(b, results, b.word(0), values);
}
