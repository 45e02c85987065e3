#include "compiler/host/HostCode.h"
#include "compiler/lowering/GroupFunction.h"
#include "compiler/lowering/Scheduling.h"
#include "compiler/targets/cpu/Passes.h"

namespace mlir::tally {
#define GEN_PASS_DEF_CPUSCHEDULE
#include "compiler/targets/cpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using enum Role;

static constexpr unsigned lineBits = 5;
/// Enough tasks to balance many cores.
static constexpr unsigned maxTasks = 256;
/// Fewer elements than this are not worth waking a thread for.
static constexpr unsigned minTaskElements = 1U << 15;

namespace {

class CpuScheduler : public Scheduler {
public:
  CpuScheduler(unsigned vectorBytes, unsigned prefetch)
      : vectorBytes(vectorBytes), prefetch(prefetch) {}

private:
  /// Memory is read in order, which the hardware's prefetcher needs.
  ScheduleAttr scheduleSweep(MLIRContext *context,
                             const SweepProfile &profile) override {
    bool isOrdered = profile.state.isOrdered();
    unsigned slots =
        std::min(llvm::Log2_32(vectorBytes / profile.narrowestBytes),
                 isOrdered ? lineBits : 6);
    unsigned unrolled = profile.cost > 24 ? 1 : profile.writes ? 2 : 3;
    if (isOrdered)
      unrolled += lineBits - slots;
    // Loops spread the cost of joining a vector's slots, which a sweep that
    // writes can afford at every step.
    unsigned stepBits =
        isOrdered ? leafBits : slots + (profile.writes ? unrolled : 6);
    auto step = makeLayout({{Vector, slots},
                            {Unroll, unrolled},
                            {Loop, stepBits - slots - unrolled}});
    auto edge = makeLayout({{Loop, isOrdered ? leafBits : 0}});
    return ScheduleFields{
        step, edge, 1, profile.limitGroups(maxTasks), minTaskElements, prefetch}
        .get(context);
  }

  ScheduleAttr scheduleMerge(MLIRContext *context,
                             const SweepProfile &) override {
    return ScheduleFields{{}, {}}.get(context);
  }

  LogicalResult verify(Operation *op, ScheduleAttr schedule,
                       const SweepProfile &) override {
    if (getLanes(schedule) != 1 || schedule.getWorkers() != 1)
      return op->emitOpError("can have no lanes and one worker on the CPU, but "
                             "has ")
             << schedule;
    return success();
  }

  unsigned vectorBytes;
  unsigned prefetch;
};

struct CpuSchedulePass : mlir::tally::impl::CpuScheduleBase<CpuSchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    unsigned bytes = vectorBytes ? vectorBytes : getHostVectorBytes();
    if (bytes < 8 || !llvm::isPowerOf2_32(bytes)) {
      getOperation().emitError(
          "vector-bytes must be a power of two from 8, not ")
          << bytes;
      return signalPassFailure();
    }
    if (failed(CpuScheduler(bytes, getHostPrefetchDistance())
                   .run(getOperation(), schedule)))
      signalPassFailure();
  }
};

} // namespace
