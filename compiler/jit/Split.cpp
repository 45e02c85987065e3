#include "compiler/jit/Split.h"
#include "compiler/jit/Session.h"
#include "compiler/lowering/ToExecutable.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Split.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/xxhash.h"

using namespace tally;
namespace ir = mlir::tally;

static bool usesPositions(ir::KernelOp kernel) {
  auto find = [](mlir::Operation *op) {
    return mlir::isa<ir::IndexOp, ir::MemberOp, ir::MemberStartOp>(op)
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  };
  return kernel->walk(find).wasInterrupted();
}

SplitKernel tally::splitSource(const KernelSource &source) {
  const std::string &name = source.signature.name;
  if (source.signature.space)
    throw Error(name + ": has operands of fixed shapes, as a kernel from "
                       "linalg does, so it cannot be split over ranks");
  Session session;
  ir::KernelOp kernel = session.parse(source.text, source.fileName, name);
  if (!kernel.getOps<ir::SweepOp>().empty())
    throw Error(name + ": is already fused, so it cannot be split over ranks; "
                       "give the kernel's source");
  session.run([](mlir::OpPassManager &passes) {
    passes.addPass(ir::createExpandChecks());
  });

  std::string allText;
  std::vector<Kernel> kernels;
  auto parts = ir::splitKernel(kernel);
  for (mlir::OwningOpRef<ir::KernelOp> &part : parts) {
    session.check(mlir::verify(*part));
    std::string text = print(*part);
    allText += text;
    kernels.push_back(makeJitKernel(
        {text, source.fileName + " (split)", getSignature(*part)}));
  }

  SplitKernel split{.finish = kernels.back(),
                    .finishUsesPositions = usesPositions(*parts.back()),
                    .fingerprint = llvm::xxh3_64bits(allText)};
  for (size_t i = 0; i + 1 < kernels.size(); i += 2)
    split.rounds.push_back({kernels[i], kernels[i + 1]});
  return split;
}
