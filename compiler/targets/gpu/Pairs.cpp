#include "compiler/targets/gpu/Pairs.h"
#include "compiler/targets/gpu/Bytes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// A term of a reduction that comes from one element of a vector.
struct Half {
  Value *element = nullptr;
  /// What the element is compared with, if anything, and how.
  Constant *limit = nullptr;
  unsigned predicate = 0;
};

/// Two such terms from the halves of a word.
struct Pair {
  /// Moves `b` to the terms. Were the word kept until the reduction's end,
  /// ptxas would save registers by widening its halves again for each use.
  Value *getWord(IRBuilder<> &b) const {
    b.SetInsertPoint(term);
    Value *vector =
        cast<ExtractElementInst>(either.element)->getVectorOperand();
    return b.CreateExtractElement(mlir::tally::toWords(b, vector), word);
  }

  Instruction *term;
  Half either;
  uint64_t word;
};

struct Terms {
  SmallVector<Pair> pairs;
  SmallVector<Value *> others;
};

} // namespace

static bool isPartOf(Value *value, Instruction &whole) {
  auto *op = dyn_cast<Instruction>(value);
  return op && op->hasOneUse() && op->getParent() == whole.getParent() &&
         op->getOpcode() == whole.getOpcode() &&
         (!isa<CallInst>(op) || cast<CallInst>(op)->getCalledOperand() ==
                                    cast<CallInst>(whole).getCalledOperand());
}

/// The operands of the tree of like ops that ends in `root`.
static Terms findTerms(Instruction &root, function_ref<Half(Value *)> toHalf) {
  using Word = std::tuple<Value *, uint64_t, Constant *, unsigned>;
  MapVector<Word, std::array<Value *, 2>> words;
  Terms terms;
  SmallVector<Value *> pending = {root.getOperand(0), root.getOperand(1)};
  while (!pending.empty()) {
    Value *term = pending.pop_back_val(), *vector = nullptr;
    if (isPartOf(term, root)) {
      auto *op = cast<Instruction>(term);
      pending.append({op->getOperand(0), op->getOperand(1)});
      continue;
    }
    auto [element, limit, predicate] = toHalf(term);
    uint64_t slot = 0;
    if (element && element->getType()->is16bitFPTy() &&
        cast<Instruction>(term)->getParent() == root.getParent() &&
        match(element, m_ExtractElt(m_Value(vector), m_ConstantInt(slot))))
      term = std::exchange(
          words[{vector, slot / 2, limit, predicate}][slot % 2], term);
    if (term)
      terms.others.push_back(term);
  }
  for (auto [word, halves] : words)
    if (halves[0] && halves[1])
      terms.pairs.push_back(
          {cast<Instruction>(halves[0]), toHalf(halves[0]), std::get<1>(word)});
    else
      terms.others.push_back(halves[0] ? halves[0] : halves[1]);
  sort(terms.pairs, [](const Pair &a, const Pair &b) {
    return a.term->comesBefore(b.term);
  });
  return terms;
}

/// Builds each tree of `isJoin` ops anew, if it has several pairs. `reduce`
/// makes one term of those.
static void
rebuildTrees(Function &function, function_ref<bool(Instruction &)> isJoin,
             function_ref<Half(Value *)> toHalf,
             function_ref<Value *(Instruction &, ArrayRef<Pair>)> reduce) {
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction &root : instructions(function)) {
    if (!isJoin(root) || root.use_empty() || isPartOf(&root, *root.user_back()))
      continue;
    Terms terms = findTerms(root, toHalf);
    if (terms.pairs.size() < 2)
      continue;
    Value *total = reduce(root, terms.pairs);
    for (Value *other : terms.others) {
      Instruction *join = IRBuilder<>(&root).Insert(root.clone());
      join->setOperand(0, other);
      join->setOperand(1, total);
      join->dropPoisonGeneratingAnnotations();
      total = join;
    }
    root.replaceAllUsesWith(total);
    replaced.emplace_back(&root);
  }
  RecursivelyDeleteTriviallyDeadInstructions(replaced);
}

static bool isExtreme(Instruction &op) {
  return match(&op, m_Intrinsic<Intrinsic::minimum>()) ||
         match(&op, m_Intrinsic<Intrinsic::maximum>());
}

static Half toWidenedHalf(Value *term) {
  auto *widened = dyn_cast<FPExtInst>(term);
  return widened ? Half{widened->getOperand(0)} : Half();
}

static Value *rankPairs(Instruction &root, ArrayRef<Pair> pairs) {
  IRBuilder<> b(&root);
  Intrinsic::ID pick = cast<IntrinsicInst>(root).getIntrinsicID();
  // One for each type of element.
  MapVector<Type *, Value *> best;
  for (const Pair &pair : pairs) {
    Type *type = pair.either.element->getType();
    Value *both =
        b.CreateBitCast(pair.getWord(b), FixedVectorType::get(type, 2));
    best[type] =
        best[type] ? b.CreateBinaryIntrinsic(pick, best[type], both) : both;
  }
  Value *total = nullptr;
  for (Value *both : make_second_range(best))
    for (uint64_t slot : {0, 1}) {
      Value *wide =
          b.CreateFPExt(b.CreateExtractElement(both, slot), root.getType());
      total = total ? b.CreateBinaryIntrinsic(pick, total, wide) : wide;
    }
  return total;
}

void mlir::tally::rankInPairs(Function &function) {
  rebuildTrees(function, isExtreme, toWidenedHalf, rankPairs);
}

static bool isSum(Instruction &op) {
  return op.getOpcode() == Instruction::Add;
}

static Half toComparedHalf(Value *term) {
  Value *element = nullptr;
  ConstantFP *limit = nullptr;
  CmpPredicate predicate;
  if (!match(term,
             m_ZExt(m_FCmp(predicate, m_Value(element), m_ConstantFP(limit)))))
    return {};
  return {element, limit, CmpInst::Predicate(predicate)};
}

/// All ones in each half of which the comparison holds. LLVM would go through
/// two predicates and two selects.
static Value *compareHalves(IRBuilder<> &b, const Pair &pair) {
  // In the order of CmpInst::Predicate, from FCMP_OEQ.
  static constexpr std::array names = {"eq",  "gt",  "ge",  "lt",  "le",
                                       "ne",  "num", "nan", "equ", "gtu",
                                       "geu", "ltu", "leu", "neu"};
  auto [element, limit, predicate] = pair.either;
  std::string text =
      std::string("set.") + names.at(predicate - CmpInst::FCMP_OEQ) +
      (element->getType()->isHalfTy() ? ".u32.f16x2" : ".u32.bf16x2");
  Type *i32 = b.getInt32Ty();
  APInt bits = cast<ConstantFP>(limit)->getValue().bitcastToAPInt();
  Value *word = pair.getWord(b);
  return b.CreateCall(InlineAsm::get(FunctionType::get(i32, {i32, i32}, false),
                                     text + " $0, $1, $2;", "=r,r,r",
                                     /*hasSideEffects=*/false),
                      {word, b.getInt(APInt::getSplat(32, bits))});
}

/// Subtracting the masks leaves the low halves' count below, and above it the
/// high halves' less that. A step has too few elements to overflow either.
static Value *countPairs(Instruction &root, ArrayRef<Pair> pairs) {
  IRBuilder<> b(&root);
  Value *both = b.getInt32(0);
  for (const Pair &pair : pairs)
    both = b.CreateSub(both, compareHalves(b, pair));
  Value *total = b.CreateAdd(b.CreateShl(b.CreateAnd(both, 0xFFFF), 1),
                             b.CreateAShr(both, 16));
  return b.CreateZExtOrTrunc(total, root.getType());
}

void mlir::tally::countInPairs(Function &function) {
  rebuildTrees(function, isSum, toComparedHalf, countPairs);
}
