#include "compiler/host/HostCode.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tally;

/// LLVM would move selects and comparisons back to f16, where the machine must
/// convert the operands again for each.
static void keepHalvesWide(llvm::Function &function) {
  for (llvm::Instruction &op : instructions(function)) {
    if (!isa<llvm::FPExtInst>(op) ||
        !op.getOperand(0)->getType()->getScalarType()->isHalfTy())
      continue;
    llvm::IRBuilder<> b(op.getNextNode());
    llvm::Value *fenced = b.CreateArithmeticFence(&op, op.getType());
    op.replaceUsesWithIf(
        fenced, [&](llvm::Use &use) { return use.getUser() != fenced; });
  }
}

/// With AVX-512, LLVM looks only for a quiet NaN in a scalar minimum or maximum
/// whose other operand is known to be a number.
static void keepSignallingNaNs(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  for (llvm::Instruction &op : instructions(function)) {
    if (op.getType()->isVectorTy() ||
        !(match(&op, m_Intrinsic<llvm::Intrinsic::minimum>()) ||
          match(&op, m_Intrinsic<llvm::Intrinsic::maximum>())))
      continue;
    llvm::IRBuilder<> b(op.getNextNode());
    llvm::Value *picked =
        b.CreateSelect(b.CreateFCmpUNO(op.getOperand(0), op.getOperand(1)),
                       llvm::ConstantFP::getNaN(op.getType()), &op);
    op.replaceUsesWithIf(
        picked, [&](llvm::Use &use) { return use.getUser() != picked; });
  }
}

/// With AVX-512, LLVM stores f16 through the cache whatever it is told. A fence
/// keeps it from seeing that these words are halves.
static void bypassCacheInWords(llvm::Function &function) {
  for (llvm::Instruction &op : instructions(function)) {
    if (!isa<llvm::StoreInst>(op) ||
        !op.hasMetadata(llvm::LLVMContext::MD_nontemporal) ||
        !op.getOperand(0)->getType()->getScalarType()->isHalfTy())
      continue;
    llvm::IRBuilder<> b(&op);
    llvm::Value *halves = op.getOperand(0);
    auto *words = llvm::FixedVectorType::get(
        b.getFloatTy(), halves->getType()->getPrimitiveSizeInBits() / 32);
    op.setOperand(
        0, b.CreateArithmeticFence(b.CreateBitCast(halves, words), words));
  }
}

/// With AVX-512, LLVM makes one instruction of a blend of bits under a constant
/// mask and a select of it, and can give that the wrong truth table. A fence
/// keeps the two apart.
static void keepBlendsFromSelects(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  for (llvm::Instruction &op : instructions(function)) {
    auto *type = dyn_cast<llvm::VectorType>(op.getType());
    unsigned bits = op.getType()->getScalarSizeInBits();
    if (!type || (bits != 32 && bits != 64) ||
        !(match(&op, m_c_Or(m_And(m_Value(), m_ImmConstant()), m_Value())) ||
          match(&op, m_Intrinsic<llvm::Intrinsic::copysign>())))
      continue;
    llvm::IRBuilder<> b(op.getNextNode());
    auto *floats = llvm::VectorType::get(
        bits == 32 ? b.getFloatTy() : b.getDoubleTy(), type);
    SmallVector<llvm::Use *> uses(llvm::make_pointer_range(op.uses()));
    llvm::Value *fenced = b.CreateBitCast(
        b.CreateArithmeticFence(b.CreateBitCast(&op, floats), floats), type);
    for (llvm::Use *use : uses)
      use->set(fenced);
  }
}

/// A frame of several pages must not reach past the stack's guard page.
static void probeStack(llvm::Function &function) {
  function.addFnAttr("probe-stack", "inline-asm");
}

/// Without a frame pointer LLVM does not align the vectors that it spills, and
/// most then lie across two cache lines.
static void alignSpills(llvm::Function &function) {
  function.addFnAttr("frame-pointer", "all");
}

FailureOr<std::string>
mlir::tally::generateHostCode(ProgramOp program, CodeFormat format,
                              const Processor &processor) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  std::unique_ptr<llvm::TargetMachine> machine = createTargetMachine(
      llvm::sys::getProcessTriple(), processor.name, processor.featureFlags);
  auto finish = [](llvm::Function &function) {
    keepSignallingNaNs(function);
    keepBlendsFromSelects(function);
    bypassCacheInWords(function);
    probeStack(function);
    alignSpills(function);
  };
  return generateCode(program, *machine, format, {keepHalvesWide, finish});
}
