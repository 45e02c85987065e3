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

static LogicalResult verifyTypes(KernelOp kernel) {
  auto refuse = [&](Value value) {
    Type type = getElementTypeOrSelf(value);
    if (!isa<Float64Type, BFloat16Type, Float8E4M3FNType, Float8E5M2Type>(type))
      return false;
    std::string name = llvm::to_string(type);
    emitError(value.getLoc()) << "kernel '" << kernel.getSymName() << "' uses "
                              << name << ", but a tile machine has no " << name;
    return true;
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

namespace {

class TileScheduler : public Scheduler {
  /// The narrowest row moves a grain at a time, so workers that take different
  /// steps never store into one word.
  ScheduleAttr scheduleSweep(MLIRContext *context,
                             const SweepProfile &profile) override {
    unsigned slots = llvm::Log2_32(grainBytes / profile.narrowestBytes);
    bool isOrdered = profile.state.isOrdered();
    auto step =
        makeLayout({{Vector, slots}, {Loop, isOrdered ? leafBits - slots : 0}});
    auto edge = makeLayout({{Loop, isOrdered ? leafBits : 0}});
    return ScheduleFields{step, edge}.get(context);
  }

  ScheduleAttr scheduleMerge(MLIRContext *context,
                             const SweepProfile &) override {
    auto layout = makeLayout({{Loop, llvm::Log2_32(maxFanIn)}});
    return ScheduleFields{layout, layout}.get(context);
  }

  LogicalResult verify(Operation *op, ScheduleAttr schedule,
                       const SweepProfile &profile) override {
    ScheduleAttr only = isa<SweepOp>(op)
                            ? scheduleSweep(op->getContext(), profile)
                            : scheduleMerge(op->getContext(), profile);
    if (schedule != only)
      return op->emitOpError("can only have ") << only << " on a tile machine";
    return success();
  }
};

struct TileSchedulePass
    : mlir::tally::impl::TileScheduleBase<TileSchedulePass> {
  void runOnOperation() override {
    if (failed(scheduleForTiles(getOperation())))
      signalPassFailure();
  }
};

} // namespace

LogicalResult mlir::tally::scheduleForTiles(ModuleOp module) {
  for (KernelOp kernel : module.getOps<KernelOp>())
    if (failed(verifyTypes(kernel)))
      return failure();
  return TileScheduler().run(module, /*forced=*/"");
}
