#include "compiler/lowering/ToLLVM.h"
#include "dialect/Dialect.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::tally;

namespace {
struct ViewLowering : ConvertOpToLLVMPattern<ViewOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(ViewOp view, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = view.getLoc();
    auto descriptor = MemRefDescriptor::poison(
        rewriter, loc, getTypeConverter()->convertType(view.getType()));
    // Loads and stores of a plain memref read nothing else of its descriptor.
    descriptor.setAlignedPtr(
        rewriter, loc,
        LLVM::IntToPtrOp::create(rewriter, loc, descriptor.getElementPtrType(),
                                 adaptor.getAddress()));
    rewriter.replaceOp(view, Value(descriptor));
    return success();
  }
};
} // namespace

LogicalResult mlir::tally::convertToLLVM(Operation *code,
                                         const LLVMTypeConverter &converter,
                                         RewritePatternSet patterns,
                                         ConversionTarget &target) {
  // Upstream's folds do not keep every rounding.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.allowPatternRollback = false;

  patterns.add<ViewLowering>(converter);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<ModuleOp>();
  return applyFullConversion(code, target, std::move(patterns), config);
}
