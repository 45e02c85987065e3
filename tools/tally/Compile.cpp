#include "tools/formats/Files.h"
#include "tools/formats/Text.h"
#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"
#include "tools/tally/KernelFamily.h"

using namespace tally::formats;

namespace tally::cli {

static std::string emit(const Kernel &kernel, const CompileOptions &options) {
  auto emitAs = [&](Format format) {
    return kernel.emit(options.target, format, options.alignment);
  };
  switch (options.emit) {
  case Emit::Source:
    return kernel.source();
  case Emit::Mlir:
    return emitAs(Format::Mlir);
  case Emit::Llvm:
    return emitAs(Format::Llvm);
  case Emit::Ptx:
    if (options.target == "cpu")
      fail("--emit ptx needs a GPU target, such as --target sm_90");
    return emitAs(Format::Assembly);
  case Emit::Asm:
    return emitAs(Format::Assembly);
  }
  llvm_unreachable("every choice is handled");
}

ExitStatus compile(const CompileOptions &options) {
  KernelFamily family(options.kernel, options.schedule);
  Arguments arguments(options.words);
  if (!arguments.files.empty())
    fail("compile takes one kernel and no data, but was also given {0}",
         quote(arguments.files.front()));

  family.takeAccumulator(arguments);
  DType dtype = DType::F32;
  if (family.isLibrary())
    if (std::optional<std::string> name = arguments.take("dtype"))
      dtype = withContext("dtype", [&] { return parseDType(*name); });
  if (!arguments.settings.empty())
    fail("compile does not take {0}=; it takes dtype= and accumulator=, for a "
         "library kernel",
         arguments.settings.begin()->first);

  std::string code = emit(family.forType(dtype), options);
  if (options.output == "-")
    print(code);
  else
    writeFiles(OutputFile{options.output,
                          [&](llvm::raw_ostream &stream) { stream << code; }},
               family.path());
  return ExitStatus::Success;
}

} // namespace tally::cli
