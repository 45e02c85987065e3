#include "compiler/lowering/ToLLVM.h"
#include "dialect/Dialect.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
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

/// The emitters make a constant for each use, and leave unused arithmetic. That
/// is nearly half of the ops, and conversion takes long over each.
static void dropNeedlessOps(Region &body) {
  DenseMap<Attribute, Operation *> constants;
  SmallVector<Operation *> ops;
  body.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op)) {
      op->erase();
    } else if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      auto [kept, isNew] = constants.try_emplace(constant.getValue(), op);
      if (isNew) {
        op->moveBefore(&body.front(), body.front().begin());
        continue;
      }
      op->replaceAllUsesWith(kept->second);
      op->erase();
    }
  }
}

LogicalResult mlir::tally::convertToLLVM(Operation *code,
                                         const LLVMTypeConverter &converter,
                                         RewritePatternSet patterns,
                                         ConversionTarget &target) {
  for (auto function : code->getRegion(0).getOps<FunctionOpInterface>())
    dropNeedlessOps(function.getFunctionBody());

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
