#include "compiler/targets/gpu/Workarounds.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"

using llvm::Instruction;
using llvm::IRBuilder;
using llvm::Value;

/// The bits of a scalar, as an integer that came through a `mov`.
static Value *move(IRBuilder<> &b, Value *value) {
  using namespace llvm::Intrinsic;
  unsigned width = value->getType()->getPrimitiveSizeInBits();
  Value *bits = b.CreateBitCast(value, b.getIntNTy(width));
  ID id = width == 64   ? nvvm_move_i64
          : width == 32 ? nvvm_move_i32
                        : nvvm_move_i16;
  Value *moved = b.CreateIntrinsic(
      id, b.CreateZExt(bits, b.getIntNTy(std::max(width, 16U))));
  return b.CreateTrunc(moved, bits->getType());
}

static void replace(Instruction &old, Value *value) {
  old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

/// Loads and stores stay whole.
static void scalarize(llvm::Function &function) {
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::TargetIRAnalysis(); });
  llvm::ScalarizerPass().run(function, analyses);
}

void mlir::tally::hideFloatBits(llvm::Function &function) {
  scalarize(function);
  for (Instruction &op : llvm::make_early_inc_range(instructions(function))) {
    if (!isa<llvm::BitCastInst>(op) || !op.getType()->isIntegerTy() ||
        !op.getOperand(0)->getType()->isFloatingPointTy())
      continue;
    IRBuilder<> b(&op);
    replace(op, move(b, op.getOperand(0)));
  }
}

/// With the bitcasts hidden, only a float that is stored byte by byte is left.
static void storeAsInteger(llvm::StoreInst &store) {
  Value *value = store.getValueOperand();
  if (!value->getType()->isFloatingPointTy() ||
      store.getAlign().value() * 8 >=
          value->getType()->getPrimitiveSizeInBits())
    return;
  IRBuilder<> b(&store);
  store.setOperand(0, move(b, value));
}

/// The backend also makes a `neg` of a product with a negative constant.
static void negateIn32Bits(Instruction &op) {
  using namespace llvm::PatternMatch;
  Value *x = nullptr;
  const llvm::APInt *factor = nullptr;
  IRBuilder<> b(&op);
  auto widen = [&](Value *value) {
    return b.CreateSExt(value, b.getInt32Ty());
  };
  Value *wide = nullptr;
  if (match(&op, m_Neg(m_Value(x))))
    wide = b.CreateNeg(widen(x));
  else if (match(&op, m_Mul(m_Value(x), m_Negative(factor))))
    wide = b.CreateMul(widen(x), widen(op.getOperand(1)));
  else if (match(&op, m_Intrinsic<llvm::Intrinsic::abs>(m_Value(x))))
    wide =
        b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, widen(x), b.getFalse());
  if (wide)
    replace(op, b.CreateTrunc(move(b, wide), op.getType()));
}

void mlir::tally::avoidPtxasFaults(llvm::Function &function) {
  for (Instruction &op : llvm::make_early_inc_range(instructions(function))) {
    if (auto *store = dyn_cast<llvm::StoreInst>(&op))
      storeAsInteger(*store);
    else if (op.getType()->isIntegerTy(16))
      negateIn32Bits(op);
  }
}
