#include "compiler/linalg/Passes.h"
#include "compiler/pipelines/Pipelines.h"
#include "dialect/TextLimits.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

static int fail(const llvm::Twine &message) {
  llvm::errs() << message << '\n';
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  mlir::tally::registerPassesAndPipelines();
  mlir::tally::registerLinalgPasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  mlir::DialectRegistry dialects;
  mlir::tally::registerDialects(dialects);
  mlir::tally::registerLinalgDialects(dialects);
  auto [inputName, outputName] = mlir::registerAndParseCLIOptions(
      argc, argv, "Tally's pass driver\n", dialects);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, inputName, outputName, dialects));

  // As that does, but the text is measured first.
  llvm::InitLLVM init(argc, argv);
  std::string error;
  auto input = mlir::openInputFile(inputName, &error);
  if (!input)
    return fail(error);
  if (!mlir::isBytecode(*input))
    if (auto limit = mlir::tally::findExceededLimit(input->getBuffer()))
      return fail(input->getBufferIdentifier() + ": error: " + *limit);
  auto output = mlir::openOutputFile(outputName, &error);
  if (!output)
    return fail(error);
  if (mlir::failed(
          mlir::MlirOptMain(output->os(), std::move(input), dialects, config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
