#include "compiler/jit/Compile.h"
#include "compiler/host/HostCode.h"
#include "compiler/jit/Finish.h"
#include "compiler/jit/Session.h"
#include "compiler/library/Library.h"
#include "compiler/linalg/SpaceAttribute.h"
#include "compiler/lowering/FromRuntime.h"
#include "compiler/lowering/ToExecutable.h"
#include "compiler/pipelines/Pipelines.h"
#include "compiler/targets/gpu/PTX.h"
#include "runtime/IterationSpace.h"
#include "tally/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally;
namespace ir = mlir::tally;

KernelSource tally::parseKernel(const std::string &text,
                                const std::string &fileName,
                                const std::string &name) {
  Session session;
  ir::KernelOp kernel = session.parse(text, fileName, name);
  Signature signature = getSignature(kernel);
  session.check(ir::readSpace(kernel, signature.space));
  checkSpace(signature);
  if (session.hasConverted())
    return {print(kernel), fileName, signature};
  return {text, fileName, signature};
}

static const library::LibraryKernel *
findLibraryKernel(const std::string &name) {
  for (const library::LibraryKernel &kernel : library::getLibrary())
    if (kernel.name == name)
      return &kernel;
  return nullptr;
}

std::vector<std::string> Kernel::libraryNames() {
  std::vector<std::string> names;
  for (const library::LibraryKernel &kernel : library::getLibrary())
    names.emplace_back(kernel.name);
  return names;
}

bool Kernel::libraryHas(const std::string &name, DType dtype) {
  const library::LibraryKernel *kernel = findLibraryKernel(name);
  return kernel && (isFloat(dtype) ||
                    kernel->elements == library::LibraryKernel::Elements::Any);
}

static DType chooseAccumulator(const library::LibraryKernel &kernel,
                               DType dtype, std::optional<DType> wanted) {
  DType usual = library::getDefaultAccumulator(dtype);
  if (!wanted)
    return usual;
  std::string what = kernel.name.str() + " of " + std::string(nameOf(dtype));
  if (!isFloat(dtype) ||
      kernel.accumulator == library::LibraryKernel::Accumulator::Fixed)
    throw Error(what + " has no accumulator to choose");
  if (*wanted != usual && *wanted != DType::F64)
    throw Error(what + " accumulates in " +
                (usual == DType::F32 ? "f32 or f64" : "f64") + ", not " +
                std::string(nameOf(*wanted)));
  return *wanted;
}

KernelSource tally::buildLibraryKernel(const std::string &name, DType dtype,
                                       std::optional<DType> accumulator) {
  const library::LibraryKernel *entry = findLibraryKernel(name);
  if (!entry)
    throw Error("the library has no kernel '" + name + "'; it has " +
                llvm::join(Kernel::libraryNames(), ", "));
  if (!Kernel::libraryHas(name, dtype))
    throw Error(name + " takes floats, not " + std::string(nameOf(dtype)));
  library::KernelTypes types{dtype,
                             chooseAccumulator(*entry, dtype, accumulator)};

  KernelBuilder builder(name);
  entry->build(builder, types);
  return finishKernel(builder);
}

namespace {

/// A kernel taken down to the llvm dialect.
class Lowered {
public:
  Lowered(const KernelSource &source, const CompileOptions &options)
      : architecture(ir::parseArchitecture(options.target)),
        processor(ir::findProcessor(options.target)) {
    if (!architecture && !processor)
      throw Error("unknown target '" + options.target +
                  "'; use cpu, x86-64-v3, x86-64-v4, sm_75 or later such as "
                  "sm_90, ipu-mk1 or ipu-mk2");
    if (!options.mapping.empty())
      throw Error("a mapping is only for a tile machine, not " +
                  options.target);
    ir::setRows(
        session.parse(source.text, source.fileName, source.signature.name),
        options.form, options.sizes);
    session.run([&](mlir::OpPassManager &passes) {
      (architecture ? ir::buildNVVMPipeline : ir::buildCpuPipeline)(
          passes, {options.form.alignment, options.schedule,
                   processor ? processor->getVectorBytes() : 0,
                   architecture >= ir::firstWithFloat8});
    });
    program = *session.getModule().getOps<ir::ProgramOp>().begin();
  }

  std::string getText(Format format) {
    if (format == Format::Poplar)
      throw Error("Poplar source is only for a tile machine");
    if (format == Format::Mlir)
      return print(program);
    return generate(toCodeFormat(format));
  }

  Variant getVariant() {
    Variant variant = session.take(ir::getVariant(
        program, generate(architecture ? ir::CodeFormat::Assembly
                                       : ir::CodeFormat::Object)));
    if (architecture >= ir::firstWithDependentLaunches)
      for (Launch &launch : variant.whole.launches)
        launch.overlapsPrevious = true;
    return variant;
  }

private:
  std::string generate(ir::CodeFormat format) {
    return session.take(architecture
                            ? generatePTX(program, *architecture, format)
                            : generateHostCode(program, format, *processor));
  }

  std::optional<unsigned> architecture;
  const ir::Processor *processor;
  Session session;
  ir::ProgramOp program;
};

} // namespace

Variant tally::compileVariant(const KernelSource &source,
                              const CompileOptions &options) {
  Variant variant = Lowered(source, options).getVariant();
  variant.form = options.form;
  return variant;
}

std::string tally::compileToText(const KernelSource &source,
                                 const CompileOptions &options, Format format) {
  return Lowered(source, options).getText(format);
}
