#include "compiler/linalg/Passes.h"
#include "compiler/pipelines/Pipelines.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::tally::registerPassesAndPipelines();
  mlir::tally::registerLinalgPasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  mlir::DialectRegistry dialects;
  mlir::tally::registerDialects(dialects);
  mlir::tally::registerLinalgDialects(dialects);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Tally's pass driver\n", dialects));
}
