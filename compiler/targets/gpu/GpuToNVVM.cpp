#include "compiler/lowering/Float8.h"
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

namespace {
struct PrefetchLowering : ConvertOpToLLVMPattern<memref::PrefetchOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(memref::PrefetchOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value address =
        getStridedElementPtr(rewriter, op.getLoc(), op.getMemRefType(),
                             adaptor.getMemref(), adaptor.getIndices());
    // LLVM selects its own prefetch only for the newest GPUs.
    rewriter.replaceOpWithNewOp<LLVM::InlineAsmOp>(
        op, Type(), address, "prefetch.global.L2 [$0];", "l",
        /*has_side_effects=*/true, /*is_align_stack=*/false,
        LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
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

/// The one cast that `native-float8` leaves. The instruction narrows a pair.
struct Float8CastLowering : ConvertOpToLLVMPattern<CastOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(CastOp cast, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value wide = adaptor.getInput();
    if (!cast.getSaturate() || !wide.getType().isF32() ||
        !isFloat8(cast.getType()))
      return failure();
    Value pair = NVVM::ConvertF32x2ToF8x2Op::create(
        rewriter, cast.getLoc(), rewriter.getI16Type(), wide, wide,
        NVVM::FPRoundingMode::RN, NVVM::SaturationMode::SATFINITE,
        /*relu=*/false, cast.getType());
    rewriter.replaceOpWithNewOp<LLVM::TruncOp>(cast, rewriter.getI8Type(),
                                               pair);
    return success();
  }
};

static Value toGlobalPointer(OpBuilder &b, Value address) {
  auto type = LLVM::LLVMPointerType::get(
      b.getContext(), static_cast<unsigned>(NVVM::NVVMMemorySpace::Global));
  return LLVM::IntToPtrOp::create(b, address.getLoc(), type, address);
}

static void makeAtomicOnDevice(auto access, Type type) {
  access.setAlignment(type.getIntOrFloatBitWidth() / 8);
  access.setOrdering(LLVM::AtomicOrdering::monotonic);
  access.setSyncscope("device");
}

static LogicalResult lowerAtomicLoad(AtomicLoadOp op,
                                     PatternRewriter &rewriter) {
  Value pointer = toGlobalPointer(rewriter, op.getAddress());
  Type type = op.getType();
  makeAtomicOnDevice(
      rewriter.replaceOpWithNewOp<LLVM::LoadOp>(op, type, pointer), type);
  return success();
}

static LogicalResult lowerAtomicStore(AtomicStoreOp op,
                                      PatternRewriter &rewriter) {
  Value pointer = toGlobalPointer(rewriter, op.getAddress());
  Value value = op.getValue();
  makeAtomicOnDevice(
      rewriter.replaceOpWithNewOp<LLVM::StoreOp>(op, value, pointer),
      value.getType());
  return success();
}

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
      patterns.add<Float8CastLowering>(converter);
      patterns.add<VoteLowering>(converter, &getContext());
      patterns.add(lowerAtomicLoad).add(lowerAtomicStore);
      if (failed(convertToLLVM(program.getCode(), converter,
                               std::move(patterns), target)))
        return signalPassFailure();
    }
  }
};
} // namespace
