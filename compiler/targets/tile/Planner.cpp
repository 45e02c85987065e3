// Decides which rows are on the machine together. It plans as much at once as
// might fit, and takes that back if it does not.

#include "compiler/targets/tile/Planner.h"
#include "compiler/targets/tile/Sequencer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace mlir::tally;
using llvm::Error;
using ::tally::leafSize;
using ::tally::PlanKind;
using ::tally::TileRows;

/// A plan lists every row, and every round of each tile, which bounds both.
static constexpr uint64_t maxRows = 1U << 22;
static constexpr uint64_t maxTileRounds = 1U << 22;

template <typename... Arguments>
static Error refuse(const char *format, Arguments... arguments) {
  return llvm::createStringError(llvm::formatv(format, arguments...));
}

namespace {

class Planner {
public:
  Planner(const TiledKernel &kernel, PlanKind kind, const TileRows &rows)
      : writer(kernel, rows.varyingScalars), kernel(kernel), kind(kind),
        rows(rows), steps(kernel, writer, kind, rows),
        elements(steps.countElements({0, rows.count})),
        capacity(uint64_t(kernel.machine.tiles) * kernel.machine.dataBytes()) {
    for (uint64_t row = 0; row < rows.count; ++row)
      grainsBefore.push_back(
          llvm::SaturatingAdd(grainsBefore.back(),
                              countGrains(steps.getLength(row), kernel.grain)));
  }

  Error plan() {
    if (kind == PlanKind::Merge || kind == PlanKind::Finish)
      return require([&] { steps.mergeRecords(elements); });
    if (!kernel.mapping.empty())
      return planMapped();
    if (Error error = checkRounds(std::max(capacity, leafSize)))
      return error;
    return rows.areJoined ? planList() : planRows();
  }

  PlanWriter writer;

private:
  Error planMapped() {
    if (kernel.hasManyRows)
      return refuse("the mapping is for one row, so it cannot be used with "
                    "axes, segments or lists");
    if (Error error =
            checkMapping(kernel.mapping, elements, kernel.machine.tiles))
      return error;
    if (elements > capacity)
      return refuse("the mapping is too large: it has {0} elements, and the "
                    "machine {1} bytes of memory for data",
                    elements, capacity);
    if (writer.attempt([&] { steps.runRows({0, 1}); }))
      return Error::success();
    return refuseMemory("the mapping is too large");
  }

  /// Rows differ in the memory that they need for a grain, so the size of a
  /// round is halved when it fails, and grows slowly while it fits.
  Error planRows() {
    uint64_t mostGrains = capacity / grainBytes, grains = mostGrains;
    for (uint64_t begin = 0; begin < rows.count;) {
      uint64_t end =
          llvm::upper_bound(grainsBefore, grainsBefore[begin] + grains) -
          grainsBefore.begin() - 1;
      if (end <= begin + 1) {
        if (Error error = planRow(begin++))
          return error;
      } else if (writer.attempt([&] { steps.runRows({begin, end}); })) {
        begin = end;
      } else {
        grains = (grainsBefore[end] - grainsBefore[begin]) / 2;
        continue;
      }
      grains = std::min(grains + grains / 4 + 1, mostGrains);
    }
    return Error::success();
  }

  Error planRow(uint64_t row) {
    return findRoundSize(row, [&](uint64_t roundSize) {
      if (steps.getLength(row) <= roundSize)
        steps.runRows({row, row + 1});
      else
        steps.runRowInRounds(row, roundSize);
    });
  }

  /// All of a row at once if that fits, else the largest rounds that do. An
  /// element takes a byte at least.
  Error findRoundSize(uint64_t row,
                      llvm::function_ref<void(uint64_t)> addSteps) {
    uint64_t length = steps.getLength(row);
    uint64_t size = length <= capacity
                        ? length
                        : std::max(std::bit_floor(capacity), leafSize);
    for (;; size = std::bit_floor(size - 1)) {
      if (size < length)
        if (Error error = checkRounds(size))
          return error;
      if (writer.attempt([&] { addSteps(size); }))
        return Error::success();
      if (size <= leafSize)
        return refuseMemory("the machine is too small");
    }
  }

  Error planList() {
    Home home = writer.allocateHome(0, elements, firstTile);
    Interval all = {0, rows.count};
    if (rows.count != 0 && mayFit(all) &&
        writer.attempt([&] { steps.runList(home); }))
      return Error::success();

    PlanWriter::Mark mark = writer.mark();
    for (auto [stage, total] : llvm::zip(kernel.stages, home.totals)) {
      if (elements == 0) {
        writer.zero(total);
        continue;
      }
      States stack = writer.allocateStates(stage, firstTile,
                                           std::bit_width(rows.count - 1) + 1);
      if (Error error = planMembers(stage, all, home, stack))
        return error;
      steps.mergeInto(home, stack.slice(0, 1), total);
      writer.release(mark);
    }
    return require([&] { steps.conclude(home); });
  }

  /// Leaves at the bottom of `stack` the state of some members, which are a
  /// subtree and not all empty.
  Error planMembers(const TiledStage &stage, Interval members, const Home &home,
                    const States &stack) {
    States bottom = stack.slice(0, 1);
    if (sizeOf(members) == 1)
      return findRoundSize(members.begin, [&](uint64_t roundSize) {
        steps.sweepInRounds(stage, members.begin, roundSize, home, bottom);
      });
    if (mayFit(members) && writer.attempt([&] {
          steps.sweepMembers(stage, members, home, bottom);
        }))
      return Error::success();

    uint64_t middle = members.begin + std::bit_floor(sizeOf(members) - 1);
    uint64_t present = 0;
    for (Interval half :
         {Interval{members.begin, middle}, Interval{middle, members.end}}) {
      if (steps.countElements(half) == 0)
        continue;
      if (Error error = planMembers(
              stage, half, home, stack.slice(present, stack.count - present)))
        return error;
      ++present;
    }
    if (present == 1)
      return Error::success();
    return require([&] { steps.mergeInto(home, stack.slice(0, 2), bottom); });
  }

  bool mayFit(Interval range) const {
    return grainsBefore[range.end] - grainsBefore[range.begin] <=
           capacity / grainBytes;
  }

  Error checkRounds(uint64_t roundSize) const {
    if (elements / roundSize <= maxTileRounds / kernel.machine.tiles)
      return Error::success();
    return refuse("{0} elements take too many rounds on this machine for one "
                  "plan",
                  elements);
  }

  Error require(llvm::function_ref<void()> addSteps) {
    return writer.attempt(addSteps) ? Error::success()
                                    : refuseMemory("the machine is too small");
  }

  Error refuseMemory(const char *cause) const {
    return refuse("{0}: kernel '{1}' needs {2} bytes of memory on a tile, "
                  "which has {3} for data",
                  cause, kernel.signature.name, writer.getRefusedBytes(),
                  kernel.machine.dataBytes());
  }

  const TiledKernel &kernel;
  PlanKind kind;
  const TileRows &rows;
  Sequencer steps;
  uint64_t elements;
  /// The bytes of data on all tiles.
  uint64_t capacity;
  /// Before each row, and then in all of them.
  std::vector<uint64_t> grainsBefore = {0};
};

} // namespace

llvm::Expected<::tally::TilePlan>
mlir::tally::planTiles(const TiledKernel &kernel, PlanKind kind,
                       const TileRows &rows) {
  if (rows.count > maxRows)
    return refuse("a plan for tiles has at most {0} rows, not {1}", maxRows,
                  rows.count);
  Planner planner(kernel, kind, rows);
  if (Error error = planner.plan())
    return error;
  return std::move(planner.writer.plan);
}
