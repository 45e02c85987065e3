#include "compiler/lowering/GroupFunction.h"
#include "compiler/targets/gpu/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tally {
#define GEN_PASS_DEF_CONVERTTALLYTOGPU
#include "compiler/targets/gpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

static constexpr int32_t warpSize = 32;
/// A launch passes 4 KiB.
static constexpr unsigned maxParameters = 512;

static MemRefType inSpace(Value memref, gpu::AddressSpace space) {
  return MemRefType::Builder(cast<MemRefType>(memref.getType()))
      .setMemorySpace(gpu::AddressSpaceAttr::get(memref.getContext(), space));
}

static Value lowerId(CodeBuilder &b, Unit unit) {
  Value id = unit == Unit::Group
                 ? Value(gpu::BlockIdOp::create(b, gpu::Dimension::x))
                 : Value(gpu::ThreadIdOp::create(b, gpu::Dimension::x));
  id = arith::IndexCastUIOp::create(b, b.getI64Type(), id);
  if (unit == Unit::Group)
    return id;
  return unit == Unit::Lane ? b.bitAnd(id, warpSize - 1)
                            : b.shr(id, llvm::Log2_32(warpSize));
}

/// A shuffle moves 32 bits.
static Value lowerExchange(CodeBuilder &b, ExchangeOp exchange) {
  Value bits = b.toBits(exchange.getValue());
  auto shuffle = [&](Value part) {
    Value moved = gpu::ShuffleOp::create(b, b.resize(part, b.getI32Type()),
                                         1 << exchange.getLaneBit(), warpSize,
                                         gpu::ShuffleMode::XOR)
                      .getShuffleResult();
    return b.resize(moved, bits.getType());
  };
  Value result = shuffle(bits);
  if (getBitWidth(bits.getType()) == 64)
    result = b.bitOr(result, b.shl(shuffle(b.shr(bits, 32)), 32));
  return b.fromBits(result, exchange.getType());
}

static void lowerOp(Operation *op, gpu::GPUFuncOp kernel) {
  CodeBuilder b(op->getLoc(), op);
  auto replace = [&](ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
  };
  TypeSwitch<Operation *>(op)
      .Case([&](IdOp id) { replace(lowerId(b, id.getUnit())); })
      .Case([&](ExchangeOp exchange) { replace(lowerExchange(b, exchange)); })
      .Case([&](ViewOp view) {
        view.getResult().setType(inSpace(view, gpu::AddressSpace::Global));
      })
      .Case([&](SharedOp shared) {
        replace(kernel.addWorkgroupAttribution(
            inSpace(shared, gpu::AddressSpace::Workgroup), shared.getLoc()));
      })
      .Case(
          [&](BarrierOp) { replace(gpu::BarrierOp::create(b)->getResults()); })
      .Case([&](func::ReturnOp) {
        replace(gpu::ReturnOp::create(b)->getResults());
      });
}

static LogicalResult lowerFunction(OpBuilder &b, Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  std::optional<Threads> threads =
      function ? getThreads(function) : std::nullopt;
  if (!threads)
    return op->emitOpError("does not hold worker loops");
  auto [lanes, workers] = *threads;
  bool isOneThread = lanes == 1 && workers == 1;
  if (lanes != warpSize && !isOneThread)
    return function.emitOpError("is written for ")
           << lanes << " lanes, but a warp has " << warpSize;
  if (function.getNumArguments() > maxParameters)
    return function.emitError("the kernel has too many arguments and results "
                              "for a GPU: they take ")
           << function.getNumArguments()
           << " words (two for each scalar argument), and a launch passes "
           << maxParameters;
  auto kernel = gpu::GPUFuncOp::create(b, function.getLoc(), function.getName(),
                                       function.getFunctionType());
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  kernel.setKnownBlockSizeAttr(
      b.getDenseI32ArrayAttr({static_cast<int32_t>(lanes * workers), 1, 1}));
  kernel.getBody().takeBody(function.getBody());
  kernel.getBody().walk([&](Operation *op) { lowerOp(op, kernel); });
  return success();
}

namespace {
struct ConvertTallyToGpuPass
    : mlir::tally::impl::ConvertTallyToGpuBase<ConvertTallyToGpuPass> {
  void runOnOperation() override {
    for (ProgramOp program : getOperation().getOps<ProgramOp>()) {
      auto code = dyn_cast<ModuleOp>(program.getCode());
      if (!code)
        continue;
      OpBuilder b(code);
      auto kernels =
          gpu::GPUModuleOp::create(b, code.getLoc(), ProgramOp::codeName);
      b.setInsertionPointToStart(kernels.getBody());
      for (Operation &function : code.getOps())
        if (failed(lowerFunction(b, &function)))
          return signalPassFailure();
      code.erase();
    }
  }
};
} // namespace
