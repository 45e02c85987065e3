#include "compiler/transforms/NumberFields.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tally;

FieldJoin::FieldJoin(Block &combiner, unsigned field)
    : lhs(combiner.getArgument(field)),
      rhs(combiner.getArgument(combiner.getNumArguments() / 2 + field)),
      yielded(&combiner.getTerminator()->getOpOperand(field)) {}

static bool isMinusOne(Value value) {
  APInt constant;
  return matchPattern(value, m_ConstantInt(&constant)) && constant.isAllOnes();
}

Operation *tally::getNumberOrMinusOne(Value element) {
  if (auto select = element.getDefiningOp<arith::SelectOp>()) {
    if (isMinusOne(select.getFalseValue()))
      element = select.getTrueValue();
    else if (isMinusOne(select.getTrueValue()))
      element = select.getFalseValue();
  }
  Operation *op = element.getDefiningOp();
  return isa_and_present<IndexOp, MemberOp, MemberStartOp>(op) ? op : nullptr;
}

bool tally::isOnlyPickedAndCompared(FieldJoin join) {
  using namespace arith;
  DenseSet<Value> copies = {join.lhs, join.rhs};
  auto isCopy = [&](Value value) { return copies.contains(value); };
  Operation *yield = join.yielded->getOwner();
  for (Operation &op : yield->getBlock()->without_terminator()) {
    if (llvm::none_of(op.getOperands(), isCopy))
      continue;
    if (!isa<SelectOp, CmpIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>(op) ||
        !llvm::all_of(op.getOperands().take_back(2), isCopy))
      return false;
    if (!isa<CmpIOp>(op))
      copies.insert(op.getResult(0));
  }
  return isCopy(join.yielded->get()) &&
         llvm::count_if(yield->getOperands(), isCopy) == 1;
}
