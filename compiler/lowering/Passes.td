include "compiler/lowering/Options.td"

def LowerToLoops : Pass<"tally-lower-to-loops", "::mlir::ModuleOp"> {
  let summary = "Turn each scheduled kernel into worker loops and launch plans";
  let description = [{
    Walks the bits of each schedule into `scf` and `vector` ops for one lane of
    one worker. Loops, the ends of rows and the reduction tree are written here,
    once for all targets.
  }];
  let options = [AlignmentOption];
  let dependentDialects = [
    "::mlir::func::FuncDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

def ExpandArithmetic : Pass<"tally-expand-arithmetic", "::mlir::ModuleOp"> {
  let summary = "Expand arithmetic into operations that every machine agrees on";
  let description = [{
    Rewrites the scalar ops of the dialect, tests for NaN and Inf, all
    arithmetic on fp8, and whatever a backend would round twice or leave to a
    library, such as `math.exp`.
  }];
  let options = [
    Option<"softHalves", "soft-halves", "bool", "false",
           "For machines without 16-bit float arithmetic: compare f16 and bf16 as "
           "integers, convert bf16 as integers, and compute it in f32">,
    Option<"nativeFloat8", "native-float8", "bool", "false",
           "For machines that narrow an f32 to fp8: leave them the saturating cast, "
           "and build the others on it">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::tally::TallyDialect", "::mlir::vector::VectorDialect"
  ];
}
