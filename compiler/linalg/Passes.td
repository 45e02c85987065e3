include "mlir/Pass/PassBase.td"

def ConvertLinalgToTally : Pass<"convert-linalg-to-tally", "::mlir::ModuleOp"> {
  let summary = "Make a kernel of each function of linalg ops on tensors";
  let description = [{
    The loops of all ops in a function are matched to the axes of one iteration
    space. The axes that it reduces, or else all of them, become the kernel's
    row. The attribute `tally.space` tells a caller how each operand lies in that
    space. What a kernel cannot compute is refused at its location.
  }];
  let dependentDialects = ["::mlir::tally::TallyDialect"];
}
