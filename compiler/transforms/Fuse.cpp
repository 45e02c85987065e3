#include "compiler/transforms/KernelBody.h"
#include "compiler/transforms/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::tally {
#define GEN_PASS_DEF_FUSE
#include "compiler/transforms/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

namespace {

/// Builds one sweep, and the ops that turn its state into the results of the
/// reductions that it replaces.
class SweepBuilder {
public:
  explicit SweepBuilder(ReturnOp end) : end(end), outside(end.getLoc(), end) {}

  void build(ArrayRef<ReduceOp> reductions, ArrayRef<OpOperand *> outputs) {
    SmallVector<Type> resultTypes, stateTypes;
    for (OpOperand *output : outputs)
      resultTypes.push_back(output->get().getType());
    for (ReduceOp reduce : reductions)
      llvm::append_range(stateTypes, reduce.getResultTypes());
    if (!stateTypes.empty())
      resultTypes.push_back(PartialType::get(end.getContext(), stateTypes));

    sweep = SweepOp::create(outside, resultTypes, ValueRange(), ScheduleAttr());
    buildElement(reductions, outputs);
    for (auto [output, row] : llvm::zip(outputs, sweep.getOutputs()))
      output->set(row);
    if (reductions.empty())
      return;

    buildCombiner(reductions);
    ValueRange state =
        MergeOp::create(outside, stateTypes, sweep.getPartial(), ScheduleAttr())
            .getState();
    for (ReduceOp reduce : reductions) {
      unsigned fields = reduce.getNumResults();
      reduce->replaceAllUsesWith(joinInit(outside, reduce,
                                          state.take_front(fields),
                                          LengthOp::create(outside)));
      state = state.drop_front(fields);
    }
  }

private:
  /// Copies a body to `b` and gives what it yields. What is the same for every
  /// element goes before the sweep.
  SmallVector<Value> inlineBody(OpBuilder &b, Block &body,
                                ValueRange arguments) {
    Block *kernelBody = end->getBlock();
    auto isOutside = [&](Value v) { return v.getParentBlock() == kernelBody; };
    return mlir::tally::inlineBody(b, body, arguments, [&](Operation *copy) {
      if (!isOnlyForElements(copy) &&
          llvm::all_of(copy->getOperands(), isOutside))
        copy->moveBefore(sweep);
    });
  }

  /// Computes the current element of each row that `wanted` depends on.
  void computeElements(OpBuilder &b, ArrayRef<Value> wanted) {
    DenseSet<Value> needed(llvm::from_range, wanted);
    SmallVector<MapOp> maps;
    for (Operation &op : llvm::reverse(*end->getBlock())) {
      auto map = dyn_cast<MapOp>(op);
      if (!map || llvm::none_of(map.getResults(), [&](Value row) {
            return needed.contains(row);
          }))
        continue;
      maps.push_back(map);
      needed.insert_range(map.getInputs());
    }
    for (MapOp map : llvm::reverse(maps)) {
      auto arguments = llvm::map_to_vector(
          map.getInputs(), [&](Value row) { return elements.lookup(row); });
      elements.map(map.getResults(), inlineBody(b, *map.getBody(), arguments));
    }
  }

  void buildElement(ArrayRef<ReduceOp> reductions,
                    ArrayRef<OpOperand *> outputs) {
    OpBuilder b(sweep);
    Block *body = b.createBlock(&sweep.getElement());
    SmallVector<Value> inputs;
    for (BlockArgument row : end->getBlock()->getArguments()) {
      if (!isRowType(row.getType()))
        continue;
      inputs.push_back(row);
      elements.map(Value(row),
                   body->addArgument(getElementTypeOrSelf(row), row.getLoc()));
    }

    SmallVector<Value> rows;
    for (OpOperand *output : outputs)
      rows.push_back(output->get());
    for (ReduceOp reduce : reductions)
      llvm::append_range(rows, reduce.getInputs());
    computeElements(b, rows);
    YieldOp::create(b, sweep.getLoc(),
                    llvm::map_to_vector(
                        rows, [&](Value row) { return elements.lookup(row); }));

    eraseUnusedOps(*body);
    for (auto [row, element] : llvm::zip(inputs, body->getArguments()))
      if (!element.use_empty())
        sweep.getInputsMutable().append(row);
    body->eraseArguments([](BlockArgument a) { return a.use_empty(); });
  }

  void buildCombiner(ArrayRef<ReduceOp> reductions) {
    OpBuilder b(sweep);
    Block *body = b.createBlock(&sweep.getCombiner());
    ArrayRef<Type> types = sweep.getStateTypes();
    SmallVector<Location> locations(types.size(), sweep.getLoc());
    body->addArguments(types, locations);
    body->addArguments(types, locations);

    SmallVector<Value> joined;
    for (ReduceOp reduce : reductions) {
      SmallVector<Value> arguments;
      for (size_t side : {size_t(0), types.size()})
        llvm::append_range(arguments,
                           body->getArguments().slice(side + joined.size(),
                                                      reduce.getNumResults()));
      joined.append(inlineBody(b, *reduce.getBody(), arguments));
    }
    YieldOp::create(b, sweep.getLoc(), joined);
    eraseUnusedOps(*body);
  }

  ReturnOp end;
  ImplicitLocOpBuilder outside;
  SweepOp sweep;
  IRMapping elements;
};

} // namespace

/// Two stages may turn out to sweep alike. One sweep is then left with both
/// merges, and dropping the second may leave later ops alike in turn.
static void dropRepeatedOps(KernelOp kernel) {
  IRRewriter rewriter(kernel);
  DominanceInfo dominance;
  for (bool hasDropped = true; std::exchange(hasDropped, false);) {
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
    DenseMap<Value, MergeOp> merges;
    for (MergeOp merge : llvm::make_early_inc_range(kernel.getOps<MergeOp>()))
      if (auto [first, isNew] = merges.try_emplace(merge.getPartial(), merge);
          !isNew) {
        rewriter.replaceOp(merge, first->second);
        hasDropped = true;
      }
  }
}

static LogicalResult fuse(KernelOp kernel) {
  Block &body = *kernel.getBody();
  bool isFused = !body.getOps<SweepOp>().empty();
  for (Operation &op : body) {
    if (isFused && isa<MapOp, ReduceOp, CheckOp>(op))
      return op.emitOpError("cannot join a kernel that is already fused");
    if (isa<CheckOp>(op))
      return op.emitOpError("needs --tally-expand-checks before fusion");
  }
  if (isFused)
    return success();

  eraseUnusedOps(body);
  auto end = cast<ReturnOp>(body.getTerminator());
  SmallVector<OpOperand *> outputs;
  for (OpOperand &result : end->getOpOperands())
    if (isRowType(result.get().getType()))
      outputs.push_back(&result);

  auto stages = groupIntoStages(body);
  size_t lastSweep = 0;
  for (auto [stage, ops] : llvm::enumerate(stages))
    if (llvm::any_of(ops, llvm::IsaPred<MapOp, ReduceOp>))
      lastSweep = stage;

  for (auto [stage, ops] : llvm::enumerate(stages)) {
    SmallVector<ReduceOp> reductions;
    for (Operation *op : ops) {
      op->moveBefore(end);
      if (auto reduce = dyn_cast<ReduceOp>(op))
        reductions.push_back(reduce);
    }
    ArrayRef<OpOperand *> written;
    if (stage == lastSweep)
      written = outputs;
    if (!reductions.empty() || !written.empty())
      SweepBuilder(end).build(reductions, written);
  }
  eraseUnusedOps(body);
  // Here and not as a pass, which would also rewrite IR that is past this
  // level.
  dropRepeatedOps(kernel);
  return success();
}

namespace {
struct FusePass : mlir::tally::impl::FuseBase<FusePass> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(fuse(kernel)))
        return signalPassFailure();
  }
};
} // namespace
