#include "compiler/lowering/GroupFunction.h"
#include "compiler/targets/gpu/Passes.h"
#include "runtime/Executable.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tally {
#define GEN_PASS_DEF_CONVERTTALLYTOGPU
#include "compiler/targets/gpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

static constexpr int32_t warpSize = 32;
/// Words that each thread can hand to another warp between two barriers.
static constexpr unsigned mailboxWords = 8;

static MemRefType inSpace(Type memref, gpu::AddressSpace space) {
  return MemRefType::Builder(cast<MemRefType>(memref))
      .setMemorySpace(gpu::AddressSpaceAttr::get(memref.getContext(), space));
}

/// Threads pass 32 bits at a time.
static Value shuffle(CodeBuilder &b, Value value, Value lane,
                     gpu::ShuffleMode mode) {
  Values words = b.splitIntoHalves(value);
  Value width = b.integer(b.getI32Type(), warpSize);
  for (Value &word : words)
    word =
        gpu::ShuffleOp::create(b, word, lane, width, mode).getShuffleResult();
  ArrayRef<Value> rest = words;
  return b.joinHalves(rest, value.getType());
}

static Value getThread(CodeBuilder &b) {
  return arith::IndexCastUIOp::create(
      b, b.getI64Type(), gpu::ThreadIdOp::create(b, gpu::Dimension::x));
}

namespace {

class BodyLowering {
public:
  BodyLowering(gpu::GPUFuncOp kernel, Threads threads)
      : kernel(kernel), threads(threads) {}

  void run() {
    SmallVector<Operation *> ops;
    kernel.getBody().walk([&](Operation *op) { ops.push_back(op); });
    worker = findWorker();
    for (Operation *op : ops)
      if (!replaced.contains(op))
        lower(op);
    for (Operation *op : replaced)
      op->erase();
  }

  unsigned sharedBytes = 0;

private:
  void replace(Operation *op, ValueRange values) {
    op->replaceAllUsesWith(values);
    replaced.insert(op);
  }

  Value addShared(MemRefType type) {
    sharedBytes += type.getNumElements() * getByteWidth(type);
    return kernel.addWorkgroupAttribution(
        inSpace(type, gpu::AddressSpace::Workgroup), kernel.getLoc());
  }

  Value getId(CodeBuilder &b, Unit unit) const {
    if (unit == Unit::Group)
      return arith::IndexCastUIOp::create(
          b, b.getI64Type(), gpu::BlockIdOp::create(b, gpu::Dimension::x));
    return unit == Unit::Lane ? b.bitAnd(getThread(b), threads.lanes - 1)
                              : worker;
  }

  /// A shuffle shows ptxas that a warp's threads agree on their worker. It then
  /// keeps loop counters in uniform registers, and needs no second copy of the
  /// code for threads that have parted.
  Value findWorker() {
    auto b =
        CodeBuilder(kernel.getLoc(), &kernel.front(), kernel.front().begin());
    if (threads.workers == 1)
      return b.word(0);
    Type i32 = b.getI32Type();
    Value number =
        b.resize(b.shr(getThread(b), llvm::Log2_32(threads.lanes)), i32);
    if (threads.lanes >= warpSize)
      number = shuffle(b, number, b.integer(i32, 0), gpu::ShuffleMode::IDX);
    return b.resize(b.bitAnd(number, threads.workers - 1), b.getI64Type());
  }

  /// Lanes in different warps trade through shared memory. Exchanges that stand
  /// together share their barriers.
  void exchangeAcrossWarps(CodeBuilder &b, ExchangeOp first) {
    SmallVector<ExchangeOp> batch;
    Values words;
    for (ExchangeOp next = first;
         next && next.getLaneBit() == first.getLaneBit() &&
         words.size() + 2 <= mailboxWords &&
         !llvm::is_contained(batch, next.getValue().getDefiningOp());
         next = dyn_cast<ExchangeOp>(next->getNextNode())) {
      batch.push_back(next);
      words.append(b.splitIntoHalves(next.getValue()));
    }

    unsigned count = threads.lanes * threads.workers;
    if (!mailbox)
      mailbox = addShared(
          MemRefType::get({int64_t(mailboxWords) * count}, b.getI32Type()));
    Array slots = Array::of(mailbox, b.getI32Type(), sizeof(uint32_t));
    Value mine = getThread(b), theirs = b.bitXor(mine, 1 << first.getLaneBit());
    for (auto [i, word] : llvm::enumerate(words))
      slots.store(b, b.add(mine, i * count), word);
    gpu::BarrierOp::create(b);
    for (auto [i, word] : llvm::enumerate(words))
      word = slots.load(b, b.add(theirs, i * count));
    gpu::BarrierOp::create(b);

    ArrayRef<Value> rest = words;
    for (ExchangeOp exchange : batch)
      replace(exchange, b.joinHalves(rest, exchange.getType()));
  }

  void lower(Operation *op) {
    CodeBuilder b(op->getLoc(), op);
    Type i32 = b.getI32Type();
    TypeSwitch<Operation *>(op)
        .Case([&](IdOp id) { replace(op, getId(b, id.getUnit())); })
        .Case([&](ExchangeOp exchange) {
          int32_t distance = 1 << exchange.getLaneBit();
          if (distance >= warpSize)
            return exchangeAcrossWarps(b, exchange);
          replace(op, shuffle(b, exchange.getValue(), b.integer(i32, distance),
                              gpu::ShuffleMode::XOR));
        })
        .Case([&](ReadLaneOp read) {
          replace(op, shuffle(b, read.getValue(), read.getLane(),
                              gpu::ShuffleMode::IDX));
        })
        .Case([&](ViewOp view) {
          view.getResult().setType(
              inSpace(view.getType(), gpu::AddressSpace::Global));
        })
        .Case([&](SharedOp shared) {
          replace(op, addShared(cast<MemRefType>(shared.getType())));
        })
        .Case([&](BarrierOp) {
          replace(op, gpu::BarrierOp::create(b)->getResults());
        })
        .Case([&](func::ReturnOp) {
          replace(op, gpu::ReturnOp::create(b)->getResults());
        });
  }

  gpu::GPUFuncOp kernel;
  Threads threads;
  Value worker, mailbox;
  SetVector<Operation *> replaced;
};

} // namespace

/// The driver launches sooner with an even number of words. With 13 it takes a
/// tenth longer than with 12 or 14.
static void padArguments(ProgramOp program, ModuleOp code) {
  for (auto function : code.getOps<func::FuncOp>())
    if (unsigned count = function.getNumArguments(); count % 2 != 0)
      std::ignore = function.insertArgument(
          count, IntegerType::get(code.getContext(), 64), {}, code.getLoc());
  for (PlanOp plan : program.getOps<PlanOp>())
    for (LaunchOp launch : plan.getOps<LaunchOp>())
      if (launch.getArguments().size() % 2 != 0)
        launch.getArgumentsMutable().append(launch.getGroups());
}

static LogicalResult lowerFunction(OpBuilder &b, Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  std::optional<Threads> threads =
      function ? getThreads(function) : std::nullopt;
  if (!threads)
    return op->emitOpError("does not hold worker loops");
  auto [lanes, workers] = *threads;
  if (lanes > 1 && lanes * workers < warpSize)
    return function.emitOpError("is written for ")
           << lanes * workers << " threads, but a warp has " << warpSize;
  if (function.getNumArguments() > ::tally::mostLaunchArguments)
    return function.emitError("the kernel has too many arguments and results "
                              "for a GPU: they take ")
           << function.getNumArguments()
           << " words of addresses, values and strides, and a launch passes "
           << ::tally::mostLaunchArguments;
  auto kernel = gpu::GPUFuncOp::create(b, function.getLoc(), function.getName(),
                                       function.getFunctionType());
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  kernel.setKnownBlockSizeAttr(
      b.getDenseI32ArrayAttr({static_cast<int32_t>(lanes * workers), 1, 1}));
  if (Attribute brief = function->getAttr(briefAttrName))
    kernel->setAttr(briefAttrName, brief);
  kernel.getBody().takeBody(function.getBody());
  BodyLowering body(kernel, *threads);
  body.run();
  if (body.sharedBytes > maxSharedBytes)
    return function.emitError("the kernel has a state so large that it needs ")
           << body.sharedBytes << " bytes of shared memory, over the limit of "
           << maxSharedBytes;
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
      padArguments(program, code);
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
