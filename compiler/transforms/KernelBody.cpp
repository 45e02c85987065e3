#include "compiler/transforms/KernelBody.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tally;

static bool isUnused(Operation &op) {
  if (auto merge = dyn_cast<MergeOp>(op))
    return op.use_empty() && merge.getSweep().getOutputs().empty();
  return op.use_empty() && !op.hasTrait<OpTrait::IsTerminator>();
}

void tally::eraseUnusedOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isUnused(op))
      op.erase();
}

bool tally::seesNaNBits(KernelOp kernel) {
  return kernel
      .walk([](Operation *op) {
        return isa<arith::BitcastOp, math::CopySignOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

SmallVector<SmallVector<Operation *>> tally::groupIntoStages(Block &body) {
  SmallVector<SmallVector<Operation *>> stages(1);
  DenseMap<Value, unsigned> readyAfter;
  for (Operation &op : body.without_terminator()) {
    unsigned stage = 0;
    op.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        stage = std::max(stage, readyAfter.lookup(operand));
    });
    if (stage == stages.size())
      stages.emplace_back();
    stages[stage].push_back(&op);
    for (Value result : op.getResults())
      readyAfter[result] = stage + (isa<ReduceOp>(op) ? 1 : 0);
  }
  return stages;
}

SmallVector<Value> tally::inlineBody(OpBuilder &b, Block &body,
                                     ValueRange arguments,
                                     function_ref<void(Operation *)> onCopy) {
  IRMapping values;
  values.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator()) {
    Operation *copy = b.clone(op, values);
    if (onCopy)
      onCopy(copy);
  }
  return llvm::map_to_vector(
      body.getTerminator()->getOperands(),
      [&](Value value) { return values.lookupOrDefault(value); });
}

SmallVector<Value> tally::joinInit(OpBuilder &builder, ReduceOp reduce,
                                   ValueRange state, Value count) {
  ImplicitLocOpBuilder b(reduce.getLoc(), builder);
  auto zero = [&](Type type) -> Value {
    return arith::ConstantOp::create(b, b.getZeroAttr(type));
  };
  SmallVector<Value> ifEmpty(reduce.getInit()), results(state);
  if (ifEmpty.empty()) {
    ifEmpty = llvm::map_to_vector(state.getTypes(), zero);
  } else {
    results.insert(results.begin(), ifEmpty.begin(), ifEmpty.end());
    results = inlineBody(b, *reduce.getBody(), results);
  }
  Value isEmpty = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, count,
                                        zero(count.getType()));
  for (auto [result, fallback] : llvm::zip(results, ifEmpty))
    result = arith::SelectOp::create(b, isEmpty, fallback, result);
  return results;
}
