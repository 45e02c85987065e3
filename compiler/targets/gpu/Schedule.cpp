#include "compiler/lowering/Group.h"
#include "compiler/lowering/GroupFunction.h"
#include "compiler/lowering/Scheduling.h"
#include "compiler/targets/gpu/Passes.h"

namespace mlir::tally {
#define GEN_PASS_DEF_GPUSCHEDULE
#include "compiler/targets/gpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using enum Role;

static constexpr unsigned laneBits = 5;
static constexpr unsigned maxWarps = 32;
static constexpr unsigned maxSharedBytes = 48 * 1024;
static constexpr unsigned maxBlocks = 1U << 30;

static unsigned limitWarps(unsigned wanted, const SweepProfile &profile) {
  unsigned bytes = std::max(1U, getSharedBytesPerWorker(profile.state));
  return std::clamp(llvm::bit_floor(maxSharedBytes / bytes), 1U, wanted);
}

namespace {

class GpuScheduler : public Scheduler {
public:
  explicit GpuScheduler(Alignment alignment) : alignment(alignment) {}

private:
  /// Bits of the elements that one 16-byte access moves.
  unsigned getAccessBits(const SweepProfile &profile) const {
    if (alignment != Alignment::Vector)
      return 0;
    return llvm::Log2_32(16 / profile.widestBytes);
  }

  /// A warp takes a leaf. Lanes span a line, and each takes consecutive lines,
  /// so that most joins need no shuffle.
  ScheduleAttr scheduleTree(MLIRContext *context, const SweepProfile &profile) {
    unsigned access = getAccessBits(profile);
    unsigned lines = laneBits - access;
    // Sixteen elements in flight a thread: more cost registers and gain
    // nothing.
    unsigned unrolledLines = std::min(lines, std::max(2U, 4 - access));
    auto step = makeLayout({{Unroll, access},
                            {Lane, laneBits - access},
                            {Unroll, unrolledLines},
                            {Loop, lines - unrolledLines},
                            {Lane, access}});
    auto edge = makeLayout({{Lane, laneBits}, {Unroll, 3}, {Loop, 2}});
    return ScheduleFields{step, edge, limitWarps(8, profile),
                          profile.limitGroups(4096)}
        .get(context);
  }

  /// Each access of a warp is contiguous. Writing does best with many
  /// short blocks, but a block with a state must do enough to pay for its join.
  ScheduleAttr scheduleAnyOrder(MLIRContext *context,
                                const SweepProfile &profile) {
    unsigned access = getAccessBits(profile);
    bool onlyMaps = profile.state.fields.empty();
    unsigned loads = access == 0 ? 3 : onlyMaps ? 0 : 2;
    unsigned blocks = onlyMaps ? maxBlocks : profile.writes ? 32768 : 4096;
    auto step =
        makeLayout({{Unroll, access}, {Lane, laneBits}, {Unroll, loads}});
    auto edge =
        makeLayout({{Lane, laneBits}, {Unroll, std::min(2U, access + loads)}});
    return ScheduleFields{step, edge, limitWarps(8, profile),
                          profile.limitGroups(blocks)}
        .get(context);
  }

  ScheduleAttr scheduleSweep(MLIRContext *context,
                             const SweepProfile &profile) override {
    return profile.state.isOrdered() ? scheduleTree(context, profile)
                                     : scheduleAnyOrder(context, profile);
  }

  /// A merge is all latency, so it loads as much at once as registers allow.
  ScheduleAttr scheduleMerge(MLIRContext *context,
                             const SweepProfile &profile) override {
    unsigned bytes = profile.state.recordBytes;
    unsigned loads =
        profile.writes && !profile.state.isOrdered() && bytes <= 4 ? 4 : 2;
    auto layout = makeLayout({{Lane, laneBits}, {Unroll, loads}});
    return ScheduleFields{layout, layout,
                          limitWarps(bytes <= 32 ? maxWarps : 8, profile)}
        .get(context);
  }

  LogicalResult verify(Operation *op, ScheduleAttr schedule,
                       const SweepProfile &profile) override {
    if (getLanes(schedule) != 1U << laneBits)
      return op->emitOpError("needs ")
             << laneBits << " lane bits on a GPU, but has " << schedule;
    if (schedule.getWorkers() > maxWarps || schedule.getGroups() > maxBlocks)
      return op->emitOpError("can have at most ")
             << maxWarps << " workers and " << maxBlocks
             << " groups on a GPU, but has " << schedule;
    unsigned bytes =
        schedule.getWorkers() * getSharedBytesPerWorker(profile.state);
    if (bytes > maxSharedBytes)
      return op->emitOpError("has a state so large that it needs ")
             << bytes << " bytes of shared memory, over the limit of "
             << maxSharedBytes;
    return success();
  }

  Alignment alignment;
};

struct GpuSchedulePass : mlir::tally::impl::GpuScheduleBase<GpuSchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(GpuScheduler(alignment).run(getOperation(), schedule)))
      signalPassFailure();
  }
};

} // namespace
