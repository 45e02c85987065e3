#include "compiler/jit/Finish.h"
#include "compiler/builder/Emit.h"
#include "compiler/jit/Session.h"
#include "compiler/lowering/ToExecutable.h"

#include "mlir/IR/Verifier.h"

using namespace tally;

KernelSource tally::finishKernel(const KernelBuilder &builder, Location where) {
  detail::Graph &graph = detail::Graph::of(builder);
  graph.checkOutsideCombiner(where, "finish the kernel");
  if (llvm::none_of(graph.arguments, [](const detail::Port &argument) {
        return argument.parameter.isTensor;
      }))
    detail::fail(where, "kernel '" + graph.name + "' needs row() or indices()");
  if (graph.results.empty())
    detail::fail(where, "kernel '" + graph.name + "' needs a result");

  Session session;
  mlir::tally::KernelOp kernel = emitKernel(graph, session.getModule());
  session.check(mlir::verify(kernel));
  graph.isFinished = true;
  return {print(kernel), graph.name, getSignature(kernel)};
}

Kernel KernelBuilder::finish(Location where) {
  return makeJitKernel(finishKernel(*this, where));
}
