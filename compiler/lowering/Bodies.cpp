#include "compiler/lowering/Bodies.h"

using namespace mlir;
using namespace mlir::tally;

SplitState mlir::tally::split(const StateFields &state, ValueRange values) {
  SplitState parts;
  for (auto [field, value] : llvm::zip_equal(state.fields, values))
    (field.anyOrder ? parts.unordered : parts.ordered).push_back(value);
  return parts;
}

Values mlir::tally::unsplit(const StateFields &state, const SplitState &parts) {
  const Value *ordered = parts.ordered.begin();
  const Value *unordered = parts.unordered.begin();
  return llvm::map_to_vector(state.fields, [&](const Field &field) {
    return field.anyOrder ? *unordered++ : *ordered++;
  });
}

Values mlir::tally::getEmptyState(CodeBuilder &b, const StateFields &state,
                                  unsigned slots) {
  SplitState parts{{}, state.getUnorderedIdentities(b, slots)};
  for (const Field &field : state.getOrdered())
    parts.ordered.push_back(b.zero(withSlots(field.type, slots)));
  return unsplit(state, parts);
}

Value BodyCopier::get(Value original) {
  if (!copies.contains(original) && isUniform(original, body))
    set(original, function.b.broadcast(function.getScalar(original), slots));
  return copies.lookupOrNull(original);
}

void BodyCopier::copy(Operation &op) {
  Value result = op.getResult(0);
  if (copies.contains(result) || isUniform(result, body) ||
      !llvm::all_of(op.getOperands(), [&](Value v) { return get(v); }))
    return;
  Operation *copy = function.b.clone(op, copies);
  // Ops that pick an operand keep its encoding.
  bool picks = isa<arith::SelectOp, arith::MinSIOp, arith::MinUIOp,
                   arith::MaxSIOp, arith::MaxUIOp>(op);
  copy->getResult(0).setType(picks ? copy->getOperand(1).getType()
                                   : withSlots(result.getType(), slots));
}

/// Settles the comparisons between two indices of which `lower` is the lower.
static void settleComparisons(CodeBuilder &b, BodyCopier &copier, Value lower,
                              Value higher, unsigned slots) {
  for (Operation *user : lower.getUsers()) {
    auto compare = dyn_cast<arith::CmpIOp>(user);
    if (!compare || !llvm::is_contained(user->getOperands(), higher))
      continue;
    bool holds = arith::applyCmpPredicate(compare.getPredicate(),
                                          APInt(2, compare.getLhs() == higher),
                                          APInt(2, compare.getRhs() == higher));
    copier.set(compare, b.integer(withSlots(b.getI1Type(), slots), holds));
  }
}

/// Lets one side pass where the other is absent.
static Values joinIfPresent(FunctionBuilder &function, SweepOp sweep,
                            StateFields state, ValueRange lhs, ValueRange rhs) {
  CodeBuilder &b = function.b;
  state.fields.pop_back();
  state.hasPresence = false;
  Value hasLeft = lhs.back(), hasRight = rhs.back();
  lhs = lhs.drop_back();
  rhs = rhs.drop_back();
  Values joined;
  if (state.isOrdered())
    joined = emitOrderedJoin(function, sweep, state, lhs, rhs);
  joined = b.selectEach(hasRight, b.selectEach(hasLeft, joined, rhs), lhs);
  joined.push_back(b.bitOr(hasLeft, hasRight));
  return joined;
}

Values mlir::tally::emitOrderedJoin(FunctionBuilder &function, SweepOp sweep,
                                    const StateFields &state, ValueRange lhs,
                                    ValueRange rhs, bool ascending) {
  if (state.hasPresence)
    return joinIfPresent(function, sweep, state, lhs, rhs);
  Region &body = sweep.getCombiner();
  unsigned slots = getSlots(lhs.front().getType());
  BodyCopier copier(function, body, slots);
  size_t fields = state.fields.size();
  ValueRange arguments = body.getArguments();
  for (auto [field, left, right, leftValue, rightValue] : llvm::zip_equal(
           state.getOrdered(),
           split(state, arguments.take_front(fields)).ordered,
           split(state, arguments.take_back(fields)).ordered, lhs, rhs)) {
    copier.set(left, leftValue);
    copier.set(right, rightValue);
    if (ascending && field.isIndex)
      settleComparisons(function.b, copier, left, right, slots);
  }
  for (Operation &op : body.front().without_terminator())
    copier.copy(op);
  return llvm::map_to_vector(split(state, copier.getYielded()).ordered,
                             [&](Value value) { return copier.get(value); });
}
