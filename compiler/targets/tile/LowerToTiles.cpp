#include "compiler/lowering/ParseOption.h"
#include "compiler/targets/tile/Codelets.h"
#include "compiler/targets/tile/MappingJson.h"
#include "compiler/targets/tile/Passes.h"
#include "compiler/targets/tile/Planner.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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

static llvm::Expected<TileMapping> readMapping(StringRef text) {
  if (std::optional<std::string> limit = findExceededLimit(text))
    return llvm::createStringError(*limit);
  auto json = llvm::json::parse(text.empty() ? "[]" : text);
  if (!json)
    return json.takeError();
  return parseMapping(*json);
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
    llvm::Expected<TileMapping> intervals = readMapping(mapping);
    if (!intervals)
      return emitError(module.getLoc(), "mapping: ")
             << toString(intervals.takeError());
    FailureOr<TileMachine> tiles = parseMachine(&getContext(), machine);
    if (failed(tiles))
      return failure();

    ::tally::TileRows row(length);
    for (KernelOp kernel :
         llvm::make_early_inc_range(module.getOps<KernelOp>())) {
      if (failed(verifyForTiles(kernel)))
        return failure();
      FailureOr<TiledProgram> tiled =
          lowerToCodelets(kernel, *tiles, *intervals);
      if (failed(tiled))
        return failure();
      auto plan = planTiles(tiled->kernel, ::tally::PlanKind::Whole, row);
      if (!plan)
        return emitError(tiled->program.getLoc(), toString(plan.takeError()));
      addPlanOp(tiled->program, *plan, row);
    }
    return success();
  }
};
} // namespace
