include "mlir/Pass/PassBase.td"

def ExpandChecks : Pass<"tally-expand-checks", "::mlir::ModuleOp"> {
  let summary = "Rewrite each check as a map and a reduction";
  let description = [{
    No later pass and no target needs to know of `tally.check`.
  }];
}

def PinNaNs : Pass<"tally-pin-nans", "::mlir::ModuleOp"> {
  let summary = "Fix the bits of computed NaNs that the program can observe";
  let description = [{
    Follows the operand of each float `arith.bitcast`, and the sign operand of
    each `math.copysign`, back through everything that keeps bits. Where that
    ends at arithmetic, inserts `tally.canonical_nan`. Loaded bits are kept.
  }];
}

def Fuse : Pass<"tally-fuse", "::mlir::ModuleOp"> {
  let summary = "Fuse maps and reductions into the fewest passes over memory";
  let description = [{
    All reductions that need no other's result share one `tally.sweep`; those
    that need one of these share the next, and so on. Maps are recomputed in each
    sweep that uses them, so no temporary row exists. The last sweep writes every
    row result, which lets a caller put any of them over an input.

    `init` is joined by scalar ops after the sweep's `tally.merge`.
  }];
}
