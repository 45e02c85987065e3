include "mlir/Pass/PassBase.td"

def HostToLLVM : Pass<"tally-host-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert a program's host functions to the llvm dialect";
  let description = [{
    bf16 becomes i16, since the x86 backend converts it even to select it. Run
    `--tally-expand-arithmetic=soft-halves` first.
  }];
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect"
  ];
}
