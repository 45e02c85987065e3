#include "compiler/lowering/CodeBuilder.h"
#include "compiler/lowering/ToLLVM.h"
#include "compiler/targets/gpu/Passes.h"
#include "dialect/Dialect.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tally {
#define GEN_PASS_DEF_GPUTONVVM
#include "compiler/targets/gpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

/// For what LLVM cannot select, or only for the newest GPUs.
static LLVM::InlineAsmOp emitInstruction(CodeBuilder &b, Type result,
                                         ValueRange operands, StringRef text,
                                         StringRef constraints) {
  return LLVM::InlineAsmOp::create(
      b, result, operands, text, constraints, /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None,
      LLVM::AsmDialectAttr(), ArrayAttr());
}

namespace {
struct PrefetchLowering : ConvertOpToLLVMPattern<memref::PrefetchOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(memref::PrefetchOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value address =
        getStridedElementPtr(rewriter, op.getLoc(), op.getMemRefType(),
                             adaptor.getMemref(), adaptor.getIndices());
    CodeBuilder b(op.getLoc(), rewriter);
    emitInstruction(b, Type(), address, "prefetch.global.L2 [$0];", "l");
    rewriter.eraseOp(op);
    return success();
  }
};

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

/// The first thread takes the ticket, and a barrier tells the others.
struct ArriveLowering : OpConversionPattern<ArriveOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(ArriveOp arrive, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    CodeBuilder b(arrive.getLoc(), rewriter);
    Type i32 = b.getI32Type();
    Value isFirst = b.equal(NVVM::ThreadIdXOp::create(b, i32), 0);
    Value last = b.sub(adaptor.getCount(), 1);
    // LLVM drops the ordering and the scope of an atomicrmw.
    auto taken = emitInstruction(
        b, i32, {isFirst, adaptor.getTicket(), last, adaptor.getCount()},
        "@$1 atom.acq_rel.gpu.global.inc.u32 $0, [$2], $3;",
        "=r,b,l,r,0,~{memory}");
    Value isLast = b.resize(b.equal(taken.getRes(), last), i32);
    Value any = NVVM::BarrierOp::create(
                    b, i32, /*barrierId=*/Value(), /*numberOfThreads=*/Value(),
                    NVVM::BarrierReductionAttr::get(b.getContext(),
                                                    NVVM::BarrierReduction::OR),
                    isLast)
                    .getRes();
    // A vote shows ptxas that the threads of a warp agree.
    rewriter.replaceOp(
        arrive,
        NVVM::VoteSyncOp::create(b, b.getI1Type(), b.integer(i32, -1),
                                 b.notEqual(any, 0), NVVM::VoteSyncKind::any));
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
      patterns.add<PrefetchLowering>(converter, /*benefit=*/2);
      patterns.add<ArriveLowering, VoteLowering>(converter, &getContext());
      if (failed(convertToLLVM(program.getCode(), converter,
                               std::move(patterns), target)))
        return signalPassFailure();
    }
  }
};
} // namespace
