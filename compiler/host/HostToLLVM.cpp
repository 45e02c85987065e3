#include "compiler/host/Passes.h"
#include "compiler/lowering/CodeBuilder.h"
#include "compiler/lowering/ToLLVM.h"
#include "dialect/Dialect.h"

#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tally {
#define GEN_PASS_DEF_HOSTTOLLVM
#include "compiler/host/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

namespace {
struct HostToLLVMPass : mlir::tally::impl::HostToLLVMBase<HostToLLVMPass> {
  void runOnOperation() override {
    LLVMTypeConverter converter(&getContext());
    converter.addConversion([](Type type) -> std::optional<Type> {
      if (isa<BFloat16Type, VectorType>(type) &&
          getElementTypeOrSelf(type).isBF16())
        return getBitsType(type);
      return std::nullopt;
    });
    ConversionTarget target(getContext());
    for (ProgramOp program : getOperation().getOps<ProgramOp>()) {
      RewritePatternSet patterns(&getContext());
      populateFuncToLLVMConversionPatterns(converter, patterns);
      if (failed(convertToLLVM(program.getCode(), converter,
                               std::move(patterns), target)))
        return signalPassFailure();
    }
  }
};
} // namespace
