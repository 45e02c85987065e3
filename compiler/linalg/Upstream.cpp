#include "compiler/linalg/Upstream.h"
#include "compiler/linalg/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;

void mlir::tally::registerLinalgDialects(DialectRegistry &registry) {
  registry.insert<cf::ControlFlowDialect, func::FuncDialect,
                  linalg::LinalgDialect, tensor::TensorDialect>();
}

SourceKind mlir::tally::classify(Operation *op) {
  using enum SourceKind;
  auto is = [](SourceKind kind) { return [=](Operation *) { return kind; }; };
  return TypeSwitch<Operation *, SourceKind>(op)
      .Case<linalg::GenericOp, linalg::ReduceOp>(is(Nest))
      .Case([](linalg::LinalgOp named) {
        return named.getNumReductionLoops() == 0 ? Nest : Other;
      })
      .Case<linalg::IndexOp>(is(Index))
      .Case<tensor::EmptyOp>(is(Empty))
      .Case<tensor::DimOp>(is(Dim))
      .Case<tensor::CastOp>(is(Cast))
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(is(Reshape))
      .Case<tensor::ExtractOp>(is(Extract))
      .Case<cf::AssertOp>(is(Assert))
      .Default(Other);
}

LoopNest::LoopNest(Operation *op) : op(op), body(&op->getRegion(0).front()) {
  auto structured = cast<linalg::LinalgOp>(op);
  inputCount = structured.getNumDpsInputs();
  maps = structured.getIndexingMapsArray();
  for (utils::IteratorType type : structured.getIteratorTypesArray())
    isReduction.push_back(type == utils::IteratorType::reduction);
}

unsigned mlir::tally::getIndexedLoop(Operation *index) {
  return cast<linalg::IndexOp>(index).getDim();
}
