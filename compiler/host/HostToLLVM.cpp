#include "compiler/host/Passes.h"
#include "compiler/lowering/ToLLVM.h"
#include "dialect/Dialect.h"

#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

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
    converter.addConversion([](BFloat16Type type) -> Type {
      return IntegerType::get(type.getContext(), 16);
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
