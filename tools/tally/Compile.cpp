#include "tools/formats/Mapping.h"
#include "tools/formats/OutputFiles.h"
#include "tools/formats/Text.h"
#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"
#include "tools/tally/KernelFamily.h"
#include "tools/tally/PlanJson.h"
#include "tools/tally/PlanReport.h"
#include "tools/tally/SampleCall.h"

#include <filesystem>

using namespace tally::formats;

namespace tally::cli {

static OutputFile textFile(std::string path, std::string text) {
  return {std::move(path), [text = std::move(text)](llvm::raw_ostream &stream) {
            stream << text;
          }};
}

namespace {

class Compiler {
public:
  explicit Compiler(const CompileOptions &options)
      : options(options), family(options),
        isForTiles(options.target.starts_with("ipu")),
        emit(options.emit.value_or(isForTiles ? Emit::Report : Emit::Asm)) {
    takeArguments(Arguments(options.words));
    checkOptionsSuitTarget();
  }

  void write() {
    if (options.output == "-")
      return print(text());
    if (emit != Emit::Poplar)
      return writeFiles(textFile(options.output, text()), family.paths());

    std::filesystem::path folder = options.output;
    std::array files = {textFile(folder / "codelets.cpp", text()),
                        textFile(folder / "plan.json", planAsJson())};
    withContext("-o " + quote(options.output), [&] { createFolder(folder); });
    writeFiles(files, family.paths());
  }

private:
  void takeArguments(Arguments arguments) {
    if (!arguments.files.empty())
      fail("compile takes one kernel and no data, but was also given {0}",
           quote(arguments.files.front()));
    family.takeAccumulator(arguments);
    auto listTypes = takeListTypes(arguments);
    if (family.isLibrary()) {
      if (std::optional<std::string> name = arguments.take("dtype"))
        dtype = withContext("dtype", [&] { return parseDType(*name); });
      else if (listTypes)
        dtype = joinTypes(*listTypes);
    }
    sample.emplace(arguments, kernel().signature(), listTypes);
    if (!arguments.settings.empty())
      fail("compile does not take {0}=; it takes shape=, axis=, offsets=, "
           "list= and each=, and for a library kernel dtype= and accumulator=",
           arguments.settings.begin()->first);
  }

  void checkOptionsSuitTarget() const {
    auto needsTiles = [&](bool isGiven, llvm::StringRef option) {
      if (isGiven && !isForTiles)
        fail("{0} needs a tile target, such as --target ipu-mk2", option);
    };
    needsTiles(emit == Emit::Poplar, "--emit poplar");
    needsTiles(emit == Emit::Plan, "--emit plan");
    needsTiles(emit == Emit::Report, "--emit report");
    needsTiles(options.mapping.has_value(), "--mapping");
    if (emit == Emit::Ptx && !options.target.starts_with("sm_"))
      fail("--emit ptx needs a GPU target, such as --target sm_90");
    if (options.alignment && isForTiles)
      fail("--alignment is not for a tile target, which lays out its own "
           "memory");
    if (!options.forms.empty())
      fail("--form needs --emit executable");
    if (options.json && emit != Emit::Report)
      fail("--json needs --emit report");
  }

  std::string text() {
    switch (emit) {
    case Emit::Source:
      return kernel().source();
    case Emit::Mlir:
      return code(Format::Mlir);
    case Emit::Llvm:
      return code(Format::Llvm);
    case Emit::Ptx:
    case Emit::Asm:
      return code(Format::Assembly);
    case Emit::Poplar:
      return code(Format::Poplar);
    case Emit::Plan:
      return planAsJson();
    case Emit::Report:
      return options.json ? formatReportAsJson(plan()) : formatReport(plan());
    case Emit::Executable:
      break;
    }
    llvm_unreachable("every choice is handled");
  }

  const Kernel &kernel() { return family.forType(dtype); }

  std::string code(Format format) {
    if (isForTiles)
      return emitForTiles(kernel(), options.target, tileRows(), format);
    VariantKey key = sample->keyFor(kernel().signature(), family.isLibrary());
    key.form.alignment = options.alignment.value_or(key.form.alignment);
    return emitVariant(kernel(), options.target, format, key);
  }

  TilePlan plan() { return planForTiles(kernel(), options.target, tileRows()); }

  std::string planAsJson() {
    return formatPlan(kernel().signature(), tileRows(), plan());
  }

  TileRows tileRows() {
    if (std::optional<TileRows> rows =
            sample->tileRowsFor(kernel().signature()))
      return *rows;
    if (!family.mapping())
      fail("a tile target needs shape=, such as shape=1024,768, or --mapping");
    return llvm::sum_of(elementsByTile(*family.mapping()));
  }

  const CompileOptions &options;
  KernelFamily family;
  bool isForTiles;
  Emit emit;
  DType dtype = DType::F32;
  std::optional<SampleCall> sample;
};

} // namespace

ExitStatus compile(const CompileOptions &options) {
  if (options.emit == Emit::Executable)
    return compileToExecutable(options);
  Compiler(options).write();
  return ExitStatus::Success;
}

} // namespace tally::cli
