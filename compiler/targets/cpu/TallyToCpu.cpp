#include "compiler/lowering/GroupFunction.h"
#include "compiler/targets/cpu/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tally {
#define GEN_PASS_DEF_CONVERTTALLYTOCPU
#include "compiler/targets/cpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

static LogicalResult lowerFunction(func::FuncOp function) {
  std::optional<Threads> threads = getThreads(function);
  if (!threads)
    return success();
  if (threads->lanes * threads->workers != 1)
    return function.emitOpError("is written for ")
           << threads->lanes * threads->workers
           << " threads a group, but the CPU has one";

  Block &entry = function.front();
  CodeBuilder b(function.getLoc(), &entry, entry.begin());
  unsigned words = entry.getNumArguments();
  Value address = entry.addArgument(b.getI64Type(), b.getLoc());
  Value group = entry.addArgument(b.getI64Type(), b.getLoc());
  Array arguments = Array::at(b, address, b.getI64Type(), sizeof(uint64_t));
  for (unsigned word : llvm::seq(words))
    entry.getArgument(word).replaceAllUsesWith(arguments.load(b, b.word(word)));
  entry.eraseArguments(0, words);
  function.setType(b.getFunctionType(entry.getArgumentTypes(), {}));
  function->setDiscardableAttrs(ArrayRef<NamedAttribute>());

  Value zero = b.word(0);
  b.setInsertionPoint(zero.getDefiningOp());
  function.walk([&](Operation *op) {
    if (auto id = dyn_cast<IdOp>(op))
      id.replaceAllUsesWith(id.getUnit() == Unit::Group ? group : zero);
    else if (auto shared = dyn_cast<SharedOp>(op))
      op->replaceAllUsesWith(memref::AllocaOp::create(b, shared.getType()));
    else
      return;
    op->erase();
  });
  return success();
}

namespace {
struct ConvertTallyToCpuPass
    : mlir::tally::impl::ConvertTallyToCpuBase<ConvertTallyToCpuPass> {
  void runOnOperation() override {
    WalkResult result = getOperation().walk([](func::FuncOp function) {
      return WalkResult(lowerFunction(function));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
