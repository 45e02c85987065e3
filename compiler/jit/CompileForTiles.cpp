#include "compiler/host/HostCode.h"
#include "compiler/host/Passes.h"
#include "compiler/jit/Compile.h"
#include "compiler/jit/Session.h"
#include "compiler/pipelines/Pipelines.h"
#include "compiler/targets/tile/Codelets.h"
#include "compiler/targets/tile/Passes.h"
#include "compiler/targets/tile/Planner.h"
#include "compiler/targets/tile/poplar/Poplar.h"
#include "tally/Error.h"

#include "llvm/ADT/SetVector.h"

using namespace tally;
namespace ir = mlir::tally;

static TilePlan plan(const ir::TiledKernel &kernel, PlanKind kind,
                     uint64_t count) {
  llvm::Expected<TilePlan> planned = planTiles(kernel, kind, count);
  if (!planned)
    throw Error(toString(planned.takeError()));
  return std::move(*planned);
}

namespace {

/// A kernel taken down to codelets. The steps are those of `--tally-to-tile`,
/// but the plan is left for each length.
class Codelets {
public:
  Codelets(const KernelSource &source, const CompileOptions &options) {
    if (!options.schedule.empty())
      throw Error("a schedule cannot be forced on a tile machine");
    mlir::MLIRContext *context = session.getModule().getContext();
    TileMachine machine =
        session.take(ir::parseMachine(context, options.target));
    ir::KernelOp kernel =
        session.parse(source.text, source.fileName, source.signature.name);
    session.run([](mlir::OpPassManager &passes) {
      ir::buildFusionPipeline(passes);
      passes.addPass(ir::createTileSchedule());
    });
    tiled = session.take(lowerToCodelets(kernel, machine, options.mapping));
    session.run([](mlir::OpPassManager &passes) {
      passes.addPass(ir::createExpandArithmetic());
    });
  }

  const ir::TiledKernel &getKernel() const { return tiled.kernel; }

  std::string generateHostCode(ir::CodeFormat format, bool checking) {
    session.run([&](mlir::OpPassManager &passes) {
      passes.addPass(ir::createConvertCodeletsToHost({checking}));
      passes.addPass(ir::createHostToLLVM());
    });
    return session.take(ir::generateHostCode(tiled.program, format));
  }

  std::string getText(uint64_t length, Format format) {
    TilePlan whole = plan(tiled.kernel, PlanKind::Whole, length);
    if (format == Format::Poplar)
      return generatePoplar(whole);
    if (format != Format::Mlir)
      return generateHostCode(toCodeFormat(format), /*checking=*/false);
    addPlanOp(tiled.program, whole, length);
    return print(tiled.program);
  }

private:
  std::string generatePoplar(const TilePlan &whole) {
    llvm::SetVector<unsigned> used;
    for (const TileStep &step : whole.steps)
      for (const Vertex &vertex : step.vertices)
        used.insert(vertex.codelet);
    auto names = llvm::map_to_vector(
        used, [&](unsigned codelet) { return whole.codelets[codelet].name; });
    return session.take(ir::generatePoplar(tiled.program, names));
  }

  Session session;
  ir::TiledProgram tiled;
};

} // namespace

TileVariant tally::compileTileVariant(const KernelSource &source,
                                      const CompileOptions &options,
                                      bool checking) {
  Codelets codelets(source, options);
  TileVariant variant;
  variant.code = codelets.generateHostCode(ir::CodeFormat::Object, checking);
  for (const Codelet &codelet : codelets.getKernel().codelets)
    variant.functions.push_back(codelet.name);
  variant.stateBytes = codelets.getKernel().stateBytes;
  variant.plan = std::bind_front(plan, codelets.getKernel());
  return variant;
}

std::string tally::compileTilesToText(const KernelSource &source,
                                      const CompileOptions &options,
                                      uint64_t length, Format format) {
  return Codelets(source, options).getText(length, format);
}

TilePlan tally::compileTilePlan(const KernelSource &source,
                                const CompileOptions &options,
                                uint64_t length) {
  return plan(Codelets(source, options).getKernel(), PlanKind::Whole, length);
}
