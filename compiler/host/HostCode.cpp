#include "compiler/host/HostCode.h"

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

FailureOr<std::string> mlir::tally::generateHostCode(ProgramOp program,
                                                     CodeFormat format) {
  const Host &host = Host::get();
  std::unique_ptr<llvm::TargetMachine> machine = createTargetMachine(
      llvm::sys::getProcessTriple(), host.cpu, host.features.getString());
  return generateCode(program, *machine, format);
}
