#include "compiler/host/HostCode.h"
#include "compiler/host/Passes.h"
#include "compiler/jit/Compile.h"
#include "compiler/jit/Session.h"
#include "compiler/lowering/FromRuntime.h"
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
                     const TileRows &rows) {
  llvm::Expected<TilePlan> planned = planTiles(kernel, kind, rows);
  if (!planned)
    throw Error(toString(planned.takeError()));
  return std::move(*planned);
}

/// Gives options the form of a call with these rows, if they have none.
static CompileOptions suit(CompileOptions options, const TileRows &rows) {
  if (options.form.isFlat() && rows.areJoined)
    options.form.kind = RowKind::List;
  if (options.form.isFlat() && rows.count != 1)
    options.form.rowRank = 1;
  return options;
}

namespace {

/// A kernel taken down to codelets. The steps are those of `--tally-to-tile`,
/// but the plan is left for each call.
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
    ir::setRows(kernel, options.form, {});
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

  std::vector<std::string> getNames() const {
    std::vector<std::string> names;
    names.reserve(tiled.kernel.codelets.size());
    for (const Codelet &codelet : tiled.kernel.codelets)
      names.push_back(codelet.name);
    return names;
  }

  std::string generateHostCode(ir::CodeFormat format, bool checking) {
    session.run([&](mlir::OpPassManager &passes) {
      passes.addPass(ir::createConvertCodeletsToHost({checking}));
      passes.addPass(ir::createHostToLLVM());
    });
    return session.take(ir::generateHostCode(tiled.program, format));
  }

  /// All codelets, and no plan.
  std::string getText(Format format) {
    if (format == Format::Mlir)
      return print(tiled.program);
    if (format != Format::Poplar)
      return generateHostCode(toCodeFormat(format), /*checking=*/false);
    return session.take(ir::generatePoplar(tiled.program, getNames()));
  }

  std::string getText(const TileRows &rows, Format format) {
    TilePlan whole = plan(tiled.kernel, PlanKind::Whole, rows);
    if (format == Format::Poplar)
      return generatePoplar(whole);
    if (format == Format::Mlir)
      addPlanOp(tiled.program, whole, rows);
    return getText(format);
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
  variant.functions = codelets.getNames();
  variant.stateBytes = codelets.getKernel().stateBytes;
  variant.passes = codelets.getKernel().stages.size();
  variant.plan = std::bind_front(plan, codelets.getKernel());
  return variant;
}

std::string tally::compileCodeletsToText(const KernelSource &source,
                                         const CompileOptions &options,
                                         Format format) {
  return Codelets(source, options).getText(format);
}

std::string tally::compileTilesToText(const KernelSource &source,
                                      const CompileOptions &options,
                                      const TileRows &rows, Format format) {
  return Codelets(source, suit(options, rows)).getText(rows, format);
}

TilePlan tally::compileTilePlan(const KernelSource &source,
                                const CompileOptions &options,
                                const TileRows &rows) {
  return plan(Codelets(source, suit(options, rows)).getKernel(),
              PlanKind::Whole, rows);
}
