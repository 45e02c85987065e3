#include "compiler/lowering/Scheduling.h"
#include "compiler/targets/tile/Codelets.h"
#include "compiler/targets/tile/Passes.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tally {
#define GEN_PASS_DEF_TILESCHEDULE
#include "compiler/targets/tile/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using enum Role;

/// The types in which the members of a mixed list are stored.
static SmallVector<Type> getMixedTypes(KernelOp kernel) {
  SmallVector<Type> types;
  if (ArrayAttr mixes = kernel.getRowsOrFlat().getMixes())
    for (ArrayAttr mix : mixes.getAsRange<ArrayAttr>())
      llvm::append_range(types, mix.getAsValueRange<TypeAttr>());
  return types;
}

static LogicalResult verifyTypes(KernelOp kernel) {
  auto refuseType = [&](Type type, Location location) {
    if (!isa<Float64Type, BFloat16Type, Float8E4M3FNType, Float8E5M2Type>(type))
      return false;
    std::string name = llvm::to_string(type);
    emitError(location) << "kernel '" << kernel.getSymName() << "' uses "
                        << name << ", but a tile machine has no " << name;
    return true;
  };
  for (Type type : getMixedTypes(kernel))
    if (refuseType(type, kernel.getLoc()))
      return failure();

  auto refuse = [&](Value value) {
    return refuseType(getElementTypeOrSelf(value), value.getLoc());
  };
  WalkResult result = kernel.walk<WalkOrder::PreOrder>([&](Block *block) {
    bool refused = llvm::any_of(block->getArguments(), refuse) ||
                   llvm::any_of(*block, [&](Operation &op) {
                     return llvm::any_of(op.getResults(), refuse);
                   });
    return refused ? WalkResult::interrupt() : WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// The narrowest row moves a grain at a time, so workers that take different
/// steps never store into one word.
static ScheduleAttr getOnlySchedule(SweepOp sweep) {
  SweepProfile profile(sweep);
  unsigned narrowest = profile.narrowestBytes;
  for (Type type : getMixedTypes(sweep.getParentOp<KernelOp>()))
    narrowest = std::min(narrowest, getByteWidth(type));
  unsigned slots = llvm::Log2_32(grainBytes / narrowest);
  bool isOrdered = profile.state.isOrdered();
  auto step =
      makeLayout({{Vector, slots}, {Loop, isOrdered ? leafBits - slots : 0}});
  auto edge = makeLayout({{Loop, isOrdered ? leafBits : 0}});
  return ScheduleFields{step, edge}.get(sweep.getContext());
}

static ScheduleAttr getOnlySchedule(MergeOp merge) {
  auto layout = makeLayout({{Loop, llvm::Log2_32(maxFanIn)}});
  return ScheduleFields{layout, layout}.get(merge.getContext());
}

template <typename Op>
static void addSchedules(KernelOp kernel) {
  for (Op op : kernel.getOps<Op>())
    if (!op.getScheduleAttr())
      op.setScheduleAttr(getOnlySchedule(op));
}

template <typename Op>
static LogicalResult verifySchedules(KernelOp kernel) {
  for (Op op : kernel.getOps<Op>())
    if (op.getScheduleAttr() && op.getScheduleAttr() != getOnlySchedule(op))
      return op.emitOpError("can only have ")
             << getOnlySchedule(op) << " on a tile machine";
  return success();
}

LogicalResult mlir::tally::verifyForTiles(KernelOp kernel) {
  return success(succeeded(verifyTypes(kernel)) &&
                 succeeded(verifySchedules<SweepOp>(kernel)) &&
                 succeeded(verifySchedules<MergeOp>(kernel)));
}

namespace {
struct TileSchedulePass
    : mlir::tally::impl::TileScheduleBase<TileSchedulePass> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (failed(verifyForTiles(kernel)))
        return signalPassFailure();
      addSchedules<SweepOp>(kernel);
      addSchedules<MergeOp>(kernel);
    }
  }
};
} // namespace
