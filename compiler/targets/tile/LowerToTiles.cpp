#include "compiler/lowering/ParseOption.h"
#include "compiler/targets/tile/Codelets.h"
#include "compiler/targets/tile/Passes.h"
#include "compiler/targets/tile/Planner.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/JSON.h"

namespace mlir::tally {
#define GEN_PASS_DEF_LOWERTOTILES
#include "compiler/targets/tile/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using ::tally::TileMachine;
using ::tally::TileMapping;

FailureOr<TileMachine> mlir::tally::parseMachine(MLIRContext *context,
                                                 StringRef name) {
  // The reserve is our own allowance for code and stacks.
  if (name == "ipu-mk1")
    return TileMachine{1216, 6, 256 * 1024, 32 * 1024};
  if (name == "ipu-mk2")
    return TileMachine{1472, 6, 624 * 1024, 32 * 1024};
  auto machine = parseOption<MachineAttr>(
      context, name,
      "the machine ipu-mk1, ipu-mk2 or ipu<tiles = T, workers = W, memory = M, "
      "reserve = R>",
      "#tally.");
  if (!machine)
    return failure();
  return TileMachine{machine.getTiles(), machine.getWorkers(),
                     machine.getMemory(), machine.getReserve()};
}

static std::optional<TileMapping> parseMapping(StringRef text) {
  using Lists = std::vector<std::vector<std::vector<uint64_t>>>;
  std::optional<Lists> tiles = llvm::expectedToOptional(
      llvm::json::parse<Lists>(text.empty() ? "[]" : text));
  if (!tiles)
    return std::nullopt;
  TileMapping mapping;
  for (const auto &intervals : *tiles) {
    mapping.emplace_back();
    for (const std::vector<uint64_t> &ends : intervals) {
      if (ends.size() != 2)
        return std::nullopt;
      mapping.back().push_back({ends[0], ends[1]});
    }
  }
  return mapping;
}

namespace {
struct LowerToTilesPass
    : mlir::tally::impl::LowerToTilesBase<LowerToTilesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

  LogicalResult lower(ModuleOp module) {
    std::optional<TileMapping> intervals = parseMapping(mapping);
    if (!intervals)
      return emitError(module.getLoc(),
                       "expected a list of [begin, end] intervals for each "
                       "tile, not ")
             << mapping.getValue();
    FailureOr<TileMachine> tiles = parseMachine(&getContext(), machine);
    if (failed(tiles) || failed(scheduleForTiles(module)))
      return failure();

    for (KernelOp kernel :
         llvm::make_early_inc_range(module.getOps<KernelOp>())) {
      FailureOr<TiledProgram> tiled =
          lowerToCodelets(kernel, *tiles, *intervals);
      if (failed(tiled))
        return failure();
      auto plan = planTiles(tiled->kernel, ::tally::PlanKind::Whole, length);
      if (!plan)
        return emitError(tiled->program.getLoc(), toString(plan.takeError()));
      addPlanOp(tiled->program, *plan, length);
    }
    return success();
  }
};
} // namespace
