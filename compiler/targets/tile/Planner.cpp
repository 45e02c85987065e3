#include "compiler/targets/tile/Planner.h"
#include "compiler/targets/tile/Round.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace mlir::tally;
using Kind = Binding::Kind;
using ::tally::PlanKind;

/// A plan lists every round, which bounds how many it can have.
static constexpr uint64_t maxTileRounds = 1U << 22;

namespace {

class Planner {
public:
  explicit Planner(const TiledKernel &kernel)
      : writer(kernel), kernel(kernel) {}

  bool fits() const {
    return writer.getMostBytes() <= kernel.machine.dataBytes();
  }

  /// Leaves each stage's total on the output tile. Stops once it does not fit.
  void sweepRow(uint64_t count, uint64_t roundSize) {
    if (count > roundSize) {
      for (unsigned stage = 0; stage < kernel.stages.size(); ++stage)
        sweepInRounds(stage, count, roundSize);
      return;
    }
    Round round(kernel, writer, {0, count});
    writer.plan.mapping = round.getMapping();
    for (auto [number, stage] : llvm::enumerate(kernel.stages))
      mergeTiles(round.sweep(stage), writer.getTotal(number));
  }

  /// Makes the host's `count` records the total.
  void receiveStates(uint64_t count) {
    const TiledStage &stage = kernel.stages.front();
    States states = writer.allocateStates(stage, outputTile, count);
    writer.zero(states); // A flag's byte fills only part of its word.
    writer.endSteps("clear");
    for (uint64_t i = 0; i < count; ++i)
      for (auto [slot, offset] : llvm::zip(stage.state, states.offsets))
        writer.copy({Place::Space::StatesIn, 0,
                     i * kernel.stateBytes + slot.recordOffset},
                    onTile(outputTile, offset + i * slot.slotBytes()),
                    slot.bytes);
    writer.endSteps("receive states");
    mergeAll(count ? std::vector{states} : std::vector<States>(),
             writer.getTotal(0));
  }

  void sendState() {
    const States &total = writer.getTotal(0);
    for (auto [slot, offset] : llvm::zip(total.stage->state, total.offsets))
      writer.copy(onTile(total.tile, offset),
                  {Place::Space::StateOut, 0, slot.recordOffset}, slot.bytes);
    writer.endSteps("send state");
  }

  void finish() {
    if (!kernel.finish)
      return;
    std::vector<::tally::Copy> results;
    writer.addVertex(
        *kernel.finish, outputTile, vertexOverhead, [&](Binding result) {
          unsigned bytes =
              bytesOf(kernel.signature.results[result.position].dtype);
          uint64_t offset = writer.allocate(outputTile, bytes);
          results.push_back({onTile(outputTile, offset),
                             {Place::Space::Result, result.position},
                             bytes});
          return FieldValue{FieldValue::Kind::Array, offset};
        });
    writer.endSteps("load scalars", "finish");
    for (const ::tally::Copy &result : results)
      writer.copy(result.from, result.to, result.bytes);
    writer.endSteps("store results");
  }

  PlanWriter writer;

private:
  /// Each round is a subtree, and a stack on the output tile joins them as a
  /// binary counter carries.
  void sweepInRounds(unsigned number, uint64_t count, uint64_t roundSize) {
    const TiledStage &stage = kernel.stages[number];
    uint64_t rounds = llvm::divideCeil(count, roundSize);
    writer.plan.rounds = rounds;
    writer.release();
    States stack =
        writer.allocateStates(stage, outputTile, std::bit_width(rounds));
    writer.keepAllocations();

    uint64_t depth = 0;
    for (uint64_t i = 0; i < rounds && fits(); ++i) {
      writer.release();
      Round round(kernel, writer,
                  {i * roundSize, std::min(count, (i + 1) * roundSize)});
      if (i == 0)
        writer.plan.mapping = round.getMapping();
      mergeTiles(round.sweep(stage), stack.slice(depth++, 1));
      uint64_t subtrees = i + 1 == rounds ? 1 : std::popcount(i + 1);
      for (; depth > subtrees; --depth)
        mergeAll({stack.slice(depth - 2, 2)}, stack.slice(depth - 2, 1));
    }
    mergeAll({stack.slice(0, 1)}, writer.getTotal(number));
  }

  /// Tiles first join what they can alone: all their states if order cannot
  /// matter, else the largest subtrees that no tile's border cuts.
  void mergeTiles(std::vector<States> states, const States &into) {
    const TiledStage &stage = *into.stage;
    if (stage.isOrdered && states.size() > 1) {
      uint64_t leaves = states.front().count;
      if (leaves % 2 == 0)
        states =
            mergeRuns(states, std::min<uint64_t>(leaves & -leaves, maxFanIn));
    } else if (!stage.isOrdered && !stage.state.empty()) {
      for (States &ofTile : states)
        ofTile = addMerge({ofTile});
    }
    writer.endSteps("load scalars", "merge on each tile");
    mergeAll(std::move(states), into);
  }

  void mergeAll(std::vector<States> states, const States &into) {
    if (into.stage->state.empty())
      return;
    while (states.size() > 1 || (!states.empty() && states.front().count > 1)) {
      states = mergeRuns(states, maxFanIn);
      writer.endSteps("gather partials", "merge");
    }
    // The total of no elements is never used, but it is read.
    if (states.empty())
      writer.zero(into);
    else
      writer.copy(states.front(), into);
    writer.endSteps("keep total");
  }

  /// Joins each run of `fanIn` neighbouring states into one.
  std::vector<States> mergeRuns(const std::vector<States> &states,
                                uint64_t fanIn) {
    std::vector<States> merged, run;
    uint64_t room = fanIn;
    for (const States &ofTile : states)
      for (uint64_t taken = 0; taken < ofTile.count;) {
        run.push_back(
            ofTile.slice(taken, std::min(room, ofTile.count - taken)));
        taken += run.back().count;
        room -= run.back().count;
        if (room == 0) {
          merged.push_back(addMerge(std::exchange(run, {})));
          room = fanIn;
        }
      }
    if (!run.empty())
      merged.push_back(addMerge(run));
    return merged;
  }

  /// Joins a run on the tile where it starts.
  States addMerge(const std::vector<States> &run) {
    States in = run.front();
    const TiledStage &stage = *in.stage;
    if (run.size() > 1) {
      uint64_t count = 0;
      for (const States &part : run)
        count += part.count;
      in = writer.allocateStates(stage, in.tile, count);
      uint64_t filled = 0;
      for (const States &part : run) {
        writer.copy(part, in.slice(filled, part.count));
        filled += part.count;
      }
    }
    if (in.count == 1)
      return in;

    States out = writer.allocateStates(stage, in.tile, 1);
    writer.addVertex(
        stage.merge, in.tile, vertexOverhead + in.count * stage.cost,
        [&](Binding binding) -> FieldValue {
          if (binding.kind == Kind::Count)
            return {FieldValue::Kind::Constant, in.count};
          const States &states = binding.kind == Kind::StatesIn ? in : out;
          return {FieldValue::Kind::Array, states.offsets[binding.position]};
        });
    return out;
  }

  const TiledKernel &kernel;
};

} // namespace

llvm::Expected<::tally::TilePlan>
mlir::tally::planTiles(const TiledKernel &kernel, PlanKind kind,
                       uint64_t count) {
  const ::tally::TileMachine &machine = kernel.machine;
  bool sweeps = kind == PlanKind::Whole || kind == PlanKind::Subtree;
  bool isMapped = sweeps && !kernel.mapping.empty();
  if (isMapped)
    if (llvm::Error error = checkMapping(kernel.mapping, count, machine.tiles))
      return error;

  // All at once if that fits, else the largest rounds that do. An element takes
  // a byte at least.
  uint64_t capacity = uint64_t(machine.tiles) * machine.dataBytes();
  if (isMapped && count > capacity)
    return llvm::createStringError(
        llvm::formatv("the mapping is too large: it has {0} elements, and the "
                      "machine {1} bytes of memory for data",
                      count, capacity));
  uint64_t roundSize =
      count <= capacity ? count
                        : std::max(std::bit_floor(capacity), ::tally::leafSize);
  for (;; roundSize = std::bit_floor(roundSize - 1)) {
    if (roundSize != 0 && count / roundSize > maxTileRounds / machine.tiles)
      return llvm::createStringError(llvm::formatv(
          "{0} elements take too many rounds on this machine for one plan",
          count));
    Planner planner(kernel);
    if (sweeps)
      planner.sweepRow(count, roundSize);
    else
      planner.receiveStates(count);
    if (kind == PlanKind::Whole || kind == PlanKind::Finish)
      planner.finish();
    else
      planner.sendState();

    if (planner.fits())
      return std::move(planner.writer.plan);
    if (isMapped || !sweeps || roundSize <= ::tally::leafSize)
      return llvm::createStringError(llvm::formatv(
          "{0} is too {1}: kernel '{2}' needs {3} bytes of memory on a tile, "
          "which has {4} for data",
          isMapped ? "the mapping" : "the machine",
          isMapped ? "large" : "small", kernel.signature.name,
          planner.writer.getMostBytes(), machine.dataBytes()));
  }
}
