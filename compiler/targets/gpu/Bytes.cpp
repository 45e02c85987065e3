#include "compiler/targets/gpu/Bytes.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using llvm::Instruction;
using llvm::IRBuilder;
using llvm::Value;
using mlir::tally::toWords;

static bool isByteOfWords(Value &op) {
  auto *extract = dyn_cast<llvm::ExtractElementInst>(&op);
  return extract && op.getType()->isIntegerTy(8) &&
         isa<llvm::LoadInst, llvm::BitCastInst>(extract->getVectorOperand()) &&
         isa<llvm::ConstantInt>(extract->getIndexOperand()) &&
         extract->getVectorOperandType()->getPrimitiveSizeInBits() % 32 == 0;
}

static unsigned getSlot(Instruction &byte) {
  return cast<llvm::ConstantInt>(byte.getOperand(1))->getZExtValue();
}

static bool isExtendedOrTested(Instruction &byte) {
  return llvm::all_of(byte.users(), [](llvm::User *user) {
    return isa<llvm::SExtInst, llvm::ZExtInst, llvm::ICmpInst>(user) ||
           cast<Instruction>(user)->getOpcode() == Instruction::And;
  });
}

Value *mlir::tally::toWords(IRBuilder<> &b, llvm::Value *vector) {
  return b.CreateBitCast(
      vector,
      llvm::FixedVectorType::get(
          b.getInt32Ty(), vector->getType()->getPrimitiveSizeInBits() / 32));
}

static Value *getWord(Instruction &bytes, unsigned number) {
  IRBuilder<> b(bytes.getNextNode());
  Value *word = b.CreateExtractElement(toWords(b, &bytes), number);
  // LLVM cannot see through this, and so does not go back to the vector.
  return b.CreateIntrinsic(llvm::Intrinsic::nvvm_move_i32, word);
}

static void takeFromWord(Instruction &byte, Value *word, unsigned place) {
  IRBuilder<> b(&byte);
  for (llvm::User *user : byte.users()) {
    if (!isa<llvm::SExtInst, llvm::ZExtInst>(user))
      continue;
    // A digit picks a byte of the operands, or with 8 added, spreads its sign.
    bool isSigned = isa<llvm::SExtInst>(user);
    unsigned digits = (isSigned ? place + 8 : 4) * 0x1110 + place;
    Value *wide = b.CreateIntrinsic(llvm::Intrinsic::nvvm_prmt,
                                    {word, b.getInt32(0), b.getInt32(digits)});
    user->replaceAllUsesWith(b.CreateIntCast(wide, user->getType(), isSigned));
  }
  byte.replaceAllUsesWith(
      b.CreateTrunc(b.CreateLShr(word, uint64_t(8) * place), byte.getType()));
}

void mlir::tally::takeBytesFromWords(llvm::Function &function) {
  llvm::SmallVector<Instruction *> bytes;
  for (Instruction &op : instructions(function))
    if (isByteOfWords(op) && isExtendedOrTested(op))
      bytes.push_back(&op);

  llvm::DenseMap<std::pair<Instruction *, unsigned>, llvm::Value *> words;
  for (Instruction *byte : bytes) {
    auto *vector = cast<Instruction>(byte->getOperand(0));
    unsigned slot = getSlot(*byte);
    llvm::Value *&word = words[{vector, slot / 4}];
    if (!word)
      word = getWord(*vector, slot / 4);
    takeFromWord(*byte, word, slot % 4);
  }
}

// These give the byte that `op` widens, or null.

static Value *matchE5M2(Instruction &op) {
  using namespace llvm::PatternMatch;
  Value *byte = nullptr;
  bool isWidening = match(&op, m_FPExt(m_BitCast(m_Shl(m_SExt(m_Value(byte)),
                                                       m_SpecificInt(8))))) &&
                    byte->getType()->isIntegerTy(8) &&
                    op.getOperand(0)->getType()->isHalfTy();
  return isWidening ? byte : nullptr;
}

static Value *matchE4M3(Instruction &op) {
  using namespace llvm::PatternMatch;
  Value *bits = nullptr, *byte = nullptr;
  auto carry = m_And(m_Add(m_Deferred(bits), m_SpecificInt(1 << 7)),
                     m_SpecificInt(1 << 14));
  auto half = m_BitCast(m_Xor(m_Value(bits), carry));
  bool isWidening =
      match(&op, m_FMul(m_FPExt(half), m_SpecificFP(0x1p8))) &&
      match(bits, m_Shl(m_SExt(m_Value(byte)), m_SpecificInt(7))) &&
      byte->getType()->isIntegerTy(8) && op.getType()->isFloatTy() &&
      cast<Instruction>(op.getOperand(0))->getOperand(0)->getType()->isHalfTy();
  return isWidening ? byte : nullptr;
}

static Value *widenToHalf(IRBuilder<> &b, Value *byte,
                          llvm::Intrinsic::ID widenPair) {
  unsigned slot = 0;
  Value *pair = byte;
  if (isByteOfWords(*byte)) {
    auto &extract = cast<Instruction>(*byte);
    slot = getSlot(extract);
    Value *vector = extract.getOperand(0);
    auto *pairs = llvm::FixedVectorType::get(
        b.getInt16Ty(), vector->getType()->getPrimitiveSizeInBits() / 16);
    pair = b.CreateExtractElement(b.CreateBitCast(vector, pairs), slot / 2);
  }
  Value *halves =
      b.CreateIntrinsic(widenPair, b.CreateZExt(pair, b.getInt16Ty()));
  return b.CreateExtractElement(halves, slot % 2);
}

void mlir::tally::widenFloat8Natively(llvm::Function &function) {
  for (Instruction &op : instructions(function)) {
    auto widen = [&](llvm::Value *byte, llvm::Intrinsic::ID widenPair) {
      IRBuilder<> b(&op);
      op.replaceAllUsesWith(
          b.CreateFPExt(widenToHalf(b, byte, widenPair), op.getType()));
    };
    if (llvm::Value *byte = matchE4M3(op))
      widen(byte, llvm::Intrinsic::nvvm_e4m3x2_to_f16x2_rn);
    else if (llvm::Value *byte = matchE5M2(op))
      widen(byte, llvm::Intrinsic::nvvm_e5m2x2_to_f16x2_rn);
  }
}

void mlir::tally::widenHighBF16ByMask(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  for (Instruction &op : llvm::make_early_inc_range(instructions(function))) {
    llvm::Value *vector = nullptr;
    uint64_t slot = 0;
    if (!match(&op, m_FPExt(m_ExtractElt(
                        m_Value(vector),
                        llvm::PatternMatch::m_ConstantInt(slot)))) ||
        !op.getType()->isFloatTy() || !isa<llvm::LoadInst>(vector) ||
        !vector->getType()->getScalarType()->isBFloatTy() || slot % 2 == 0)
      continue;
    IRBuilder<> b(&op);
    llvm::Value *word = b.CreateExtractElement(toWords(b, vector), slot / 2);
    op.replaceAllUsesWith(
        b.CreateBitCast(b.CreateAnd(word, 0xFFFF0000), op.getType()));
    op.eraseFromParent();
  }
}

/// Whether one instruction in the place of `high` can stand for both.
static bool canPair(Instruction &low, Instruction &high) {
  auto narrowsF32 = [](Instruction &op) {
    return isa<llvm::FPTruncInst>(op) &&
           op.getOperand(0)->getType()->isFloatTy();
  };
  auto isLater = [&](llvm::User *user) {
    auto *op = cast<Instruction>(user);
    return op->getParent() != high.getParent() || high.comesBefore(op);
  };
  return narrowsF32(low) && narrowsF32(high) &&
         low.getParent() == high.getParent() && low.comesBefore(&high) &&
         llvm::all_of(low.users(), isLater);
}

void mlir::tally::narrowInPairs(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  for (Instruction &op : llvm::make_early_inc_range(instructions(function))) {
    Instruction *low = nullptr, *high = nullptr;
    uint64_t slot = 0;
    auto atSlot = llvm::PatternMatch::m_ConstantInt(slot);
    if (!match(&op, m_InsertElt(m_InsertElt(m_Value(), m_Instruction(low),
                                            m_ImmConstant()),
                                m_Instruction(high), atSlot)) ||
        slot % 2 == 0 || !canPair(*low, *high))
      continue;
    IRBuilder<> b(high);
    llvm::Value *pair = b.CreateIntrinsic(
        low->getType()->isHalfTy() ? llvm::Intrinsic::nvvm_ff2f16x2_rn
                                   : llvm::Intrinsic::nvvm_ff2bf16x2_rn,
        {high->getOperand(0), low->getOperand(0)});
    for (auto [half, old] : llvm::enumerate(std::array{low, high}))
      old->replaceAllUsesWith(b.CreateExtractElement(pair, half));
    // A word that is filled here need not be taken apart for a later branch.
    auto *half = cast<Instruction>(op.getOperand(0));
    auto *filled = dyn_cast<Instruction>(half->getOperand(0));
    if (!filled ? isa<llvm::Constant>(half->getOperand(0))
                : filled->getParent() == high->getParent() &&
                      filled->comesBefore(high))
      for (Instruction *insert : {half, &op})
        insert->moveBefore(high->getIterator());
    low->eraseFromParent();
    high->eraseFromParent();
  }
}
