#include "compiler/lowering/ToLLVM.h"
#include "compiler/targets/gpu/Passes.h"
#include "dialect/Dialect.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tally {
#define GEN_PASS_DEF_GPUTONVVM
#include "compiler/targets/gpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

namespace {
/// The gpu dialect has no such op.
struct VoteLowering : OpConversionPattern<VoteOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(VoteOp vote, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value allLanes =
        LLVM::ConstantOp::create(rewriter, vote.getLoc(), vote.getType(), -1);
    rewriter.replaceOpWithNewOp<NVVM::VoteSyncOp>(vote, vote.getType(),
                                                  allLanes, adaptor.getFlag(),
                                                  NVVM::VoteSyncKind::ballot);
    return success();
  }
};

struct GpuToNVVMPass : mlir::tally::impl::GpuToNVVMBase<GpuToNVVMPass> {
  void runOnOperation() override {
    LLVMTypeConverter converter(&getContext());
    configureGpuToNVVMTypeConverter(converter);
    ConversionTarget target(getContext());
    target.addLegalDialect<NVVM::NVVMDialect>();
    target.addLegalOp<gpu::GPUModuleOp>();

    for (ProgramOp program : getOperation().getOps<ProgramOp>()) {
      if (!isa<gpu::GPUModuleOp>(program.getCode())) {
        program.emitOpError("needs --convert-tally-to-gpu first");
        return signalPassFailure();
      }
      // These include calls to libdevice, which must lose to LLVM's own ops.
      RewritePatternSet patterns(&getContext());
      populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
      patterns.add<VoteLowering>(converter, &getContext());
      if (failed(convertToLLVM(program.getCode(), converter,
                               std::move(patterns), target)))
        return signalPassFailure();
    }
  }
};
} // namespace
