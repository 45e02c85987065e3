#include "compiler/host/HostCode.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

using namespace mlir;
using namespace mlir::tally;

namespace {
/// Asked once: CPUID is slow in a virtual machine.
struct Host {
  Host() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      features.AddFeature(feature.getKey(), feature.getValue());
  }

  static const Host &get() {
    static const Host host;
    return host;
  }

  StringRef cpu = llvm::sys::getHostCPUName();
  llvm::SubtargetFeatures features;
};
} // namespace

unsigned mlir::tally::getHostVectorBytes() {
  return llvm::is_contained(Host::get().features.getFeatures(), "+avx512bw")
             ? 64
             : 32;
}

/// Intel's prefetcher stops at each page, so we ask for the next. AMD's Zen
/// does better left alone.
unsigned mlir::tally::getHostPrefetchDistance() {
  return Host::get().cpu.starts_with("znver") ? 0 : 4096;
}

/// LLVM would move selects and comparisons back to f16, where the machine must
/// convert the operands again for each.
static void keepHalvesWide(llvm::Function &function) {
  for (llvm::Instruction &op : instructions(function)) {
    if (!isa<llvm::FPExtInst>(op) ||
        !op.getOperand(0)->getType()->getScalarType()->isHalfTy())
      continue;
    llvm::IRBuilder<> b(op.getNextNode());
    llvm::Value *fenced = b.CreateArithmeticFence(&op, op.getType());
    op.replaceUsesWithIf(
        fenced, [&](llvm::Use &use) { return use.getUser() != fenced; });
  }
}

FailureOr<std::string> mlir::tally::generateHostCode(ProgramOp program,
                                                     CodeFormat format) {
  const Host &host = Host::get();
  std::unique_ptr<llvm::TargetMachine> machine = createTargetMachine(
      llvm::sys::getProcessTriple(), host.cpu, host.features.getString());
  return generateCode(program, *machine, format,
                      {.beforeOptimizing = keepHalvesWide});
}
