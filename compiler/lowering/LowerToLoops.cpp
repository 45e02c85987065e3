#include "compiler/lowering/Passes.h"
#include "compiler/lowering/Stages.h"
#include "compiler/lowering/VerifySchedules.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tally {
#define GEN_PASS_DEF_LOWERTOLOOPS
#include "compiler/lowering/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

namespace {
struct LowerToLoopsPass
    : mlir::tally::impl::LowerToLoopsBase<LowerToLoopsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel :
         llvm::make_early_inc_range(getOperation().getOps<KernelOp>())) {
      if (failed(verifyFused(kernel)) || failed(verifySchedules(kernel)))
        return signalPassFailure();
      Lowering lowering{kernel, createProgram(kernel), alignment,
                        MergedLayout(kernel)};
      if (kernel.getRowsOrFlat().isRagged())
        lowerRagged(lowering);
      else
        lowerGrid(lowering);
      kernel.erase();
    }
  }
};
} // namespace
