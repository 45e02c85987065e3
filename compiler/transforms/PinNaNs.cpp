#include "compiler/transforms/Passes.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tally {
#define GEN_PASS_DEF_PINNANS
#include "compiler/transforms/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

static Value getYielded(Operation *op, unsigned position) {
  return op->getRegion(0).front().getTerminator()->getOperand(position);
}

static SmallVector<Value> getFieldSources(ReduceOp reduce, unsigned field) {
  SmallVector<Value> sources = {reduce.getInputs()[field],
                                getYielded(reduce, field)};
  if (!reduce.getInit().empty())
    sources.push_back(reduce.getInit()[field]);
  return sources;
}

static SmallVector<Value> getFieldSources(SweepOp sweep, unsigned field) {
  return {getYielded(sweep, sweep.getOutputs().size() + field),
          sweep.getCombiner().front().getTerminator()->getOperand(field)};
}

/// The values whose bits can reach `value` unchanged, or nothing if `value` is
/// computed.
static std::optional<SmallVector<Value>> getBitSources(Value value) {
  using Sources = SmallVector<Value>;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto map = dyn_cast<MapOp>(owner))
      return Sources{map.getInputs()[argument.getArgNumber()]};
    if (auto reduce = dyn_cast<ReduceOp>(owner))
      return getFieldSources(reduce,
                             argument.getArgNumber() % reduce.getNumResults());
    auto sweep = dyn_cast<SweepOp>(owner);
    if (sweep && argument.getParentRegion() == &sweep.getCombiner())
      return getFieldSources(sweep, argument.getArgNumber() %
                                        sweep.getStateTypes().size());
    return Sources{};
  }
  Operation *op = value.getDefiningOp();
  unsigned position = llvm::cast<OpResult>(value).getResultNumber();
  if (isa<MapOp>(op))
    return Sources{getYielded(op, position)};
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return getFieldSources(reduce, position);
  if (auto merge = dyn_cast<MergeOp>(op))
    return getFieldSources(merge.getSweep(), position);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return Sources{select.getTrueValue(), select.getFalseValue()};
  // Where it rounds, the lowering pins it, as it does a load that widens.
  if (auto asStored = dyn_cast<AsStoredOp>(op))
    return Sources{asStored.getInput()};
  auto cast = dyn_cast<CastOp>(op);
  if (cast && !cast.getSaturate() &&
      cast.getInput().getType() == value.getType())
    return Sources{cast.getInput()};
  if (isa<arith::ConstantOp, arith::BitcastOp, CanonicalNaNOp>(op))
    return Sources{};
  return std::nullopt;
}

static void pinNaNs(KernelOp kernel) {
  SetVector<Value> observed;
  kernel.walk([&](Operation *op) {
    if (isa<arith::BitcastOp>(op) && op->getOperand(0).getType().isFloat())
      observed.insert(op->getOperand(0));
    else if (auto copysign = dyn_cast<math::CopySignOp>(op))
      observed.insert(copysign.getRhs());
  });

  OpBuilder b(kernel);
  for (unsigned next = 0; next < observed.size(); ++next) {
    Value value = observed[next];
    if (auto sources = getBitSources(value)) {
      observed.insert_range(*sources);
      continue;
    }
    b.setInsertionPointAfterValue(value);
    auto pinned = CanonicalNaNOp::create(b, value.getLoc(), value);
    value.replaceAllUsesExcept(pinned, pinned);
  }
}

namespace {
struct PinNaNsPass : mlir::tally::impl::PinNaNsBase<PinNaNsPass> {
  void runOnOperation() override { getOperation().walk(pinNaNs); }
};
} // namespace
