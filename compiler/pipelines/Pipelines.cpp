#include "compiler/pipelines/Pipelines.h"
#include "compiler/host/Passes.h"
#include "compiler/targets/cpu/Passes.h"
#include "compiler/targets/gpu/Passes.h"
#include "compiler/targets/tile/Passes.h"
#include "compiler/transforms/Passes.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::tally;

void mlir::tally::buildFusionPipeline(OpPassManager &passes) {
  passes.addPass(createExpandChecks());
  passes.addPass(createPinNaNs());
  passes.addPass(createFuse());
}

void mlir::tally::buildNVVMPipeline(OpPassManager &passes,
                                    const PipelineOptions &options) {
  buildFusionPipeline(passes);
  passes.addPass(createGpuSchedule({options.alignment, options.schedule}));
  passes.addPass(createLowerToLoops({options.alignment}));
  passes.addPass(
      createExpandArithmetic({.nativeFloat8 = options.nativeFloat8}));
  passes.addPass(createConvertTallyToGpu());
  passes.addPass(createGpuToNVVM());
}

void mlir::tally::buildCpuPipeline(OpPassManager &passes,
                                   const PipelineOptions &options) {
  buildFusionPipeline(passes);
  passes.addPass(createCpuSchedule({.vectorBytes = options.vectorBytes,
                                    .memoryOf = "",
                                    .alignment = options.alignment,
                                    .schedule = options.schedule}));
  passes.addPass(createLowerToLoops({options.alignment}));
  passes.addPass(createExpandArithmetic({.softHalves = true}));
  passes.addPass(createConvertTallyToCpu());
  passes.addPass(createHostToLLVM());
}

namespace {
constexpr StringLiteral scheduleHelp = "A #tally.schedule to give every sweep";

struct TileFlags : PassPipelineOptions<TileFlags> {
  Option<std::string> machine{*this, "machine",
                              llvm::cl::desc("ipu-mk1, ipu-mk2 or ipu<...>"),
                              llvm::cl::init(LowerToTilesOptions().machine)};
  Option<uint64_t> length{*this, "length",
                          llvm::cl::desc("Elements in the row"),
                          llvm::cl::init(LowerToTilesOptions().length)};
  Option<std::string> mapping{
      *this, "mapping", llvm::cl::desc("Each tile's intervals of the row")};
};

template <Alignment usual>
struct LoopFlags : PassPipelineOptions<LoopFlags<usual>> {
  template <typename T>
  using Option = mlir::detail::PassOptions::Option<T>;

  Option<std::string> schedule{*this, "schedule", llvm::cl::desc(scheduleHelp)};
  Option<Alignment> alignment{
      *this, "alignment",
      llvm::cl::desc("What the code may assume of addresses"),
      llvm::cl::init(usual), alignmentNames()};
};
using NVVMFlags = LoopFlags<Alignment::Vector>;
using CpuFlags = LoopFlags<Alignment::Byte>;
} // namespace

void mlir::tally::registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, math::MathDialect, TallyDialect>();
  OpPassManager passes;
  buildNVVMPipeline(passes, {});
  buildCpuPipeline(passes, {});
  passes.getDependentDialects(registry);
}

void mlir::tally::registerPassesAndPipelines() {
  registerTransformsPasses();
  registerLoweringPasses();
  registerHostPasses();
  registerCpuPasses();
  registerGpuPasses();
  registerTilePasses();
  PassPipelineRegistration<TileFlags>(
      "tally-to-tile", "Lower kernels to codelets, exchanges and compute sets",
      [](OpPassManager &passes, const TileFlags &flags) {
        buildFusionPipeline(passes);
        passes.addPass(createTileSchedule());
        passes.addPass(
            createLowerToTiles({flags.machine, flags.length, flags.mapping}));
        passes.addPass(createExpandArithmetic());
      });
  PassPipelineRegistration<NVVMFlags>(
      "tally-to-nvvm", "Lower kernels to the nvvm and llvm dialects",
      [](OpPassManager &passes, const NVVMFlags &flags) {
        buildNVVMPipeline(passes, {flags.alignment, flags.schedule});
      });
  PassPipelineRegistration<CpuFlags>(
      "tally-to-cpu", "Lower kernels to host code in the llvm dialect",
      [](OpPassManager &passes, const CpuFlags &flags) {
        buildCpuPipeline(passes, {flags.alignment, flags.schedule});
      });
}
