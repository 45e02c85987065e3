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

namespace {

/// Copies scalar ops so that they apply to every slot of a vector.
class BodyCopier {
public:
  BodyCopier(FunctionBuilder &function, Region &body, unsigned slots)
      : function(function), body(body), slots(slots) {}

  void set(Value original, Value copy) { copies.map(original, copy); }

  /// Null for what depends on an argument that was not set.
  Value get(Value original) {
    if (!copies.contains(original) && isUniform(original, body))
      set(original, function.b.broadcast(function.getScalar(original), slots));
    return copies.lookupOrNull(original);
  }

  /// Copies each op whose result was not set.
  void copyOps() {
    for (Operation &op : body.front().without_terminator()) {
      Value result = op.getResult(0);
      if (copies.contains(result) || isUniform(result, body) ||
          !llvm::all_of(op.getOperands(), [&](Value v) { return get(v); }))
        continue;
      Operation *copy = function.b.clone(op, copies);
      // Ops that pick an operand keep its encoding.
      bool picks = isa<arith::SelectOp, arith::MinSIOp, arith::MinUIOp,
                       arith::MaxSIOp, arith::MaxUIOp>(op);
      copy->getResult(0).setType(picks ? copy->getOperand(1).getType()
                                       : withSlots(result.getType(), slots));
    }
  }

  ValueRange getYielded() {
    return body.front().getTerminator()->getOperands();
  }

private:
  FunctionBuilder &function;
  Region &body;
  unsigned slots;
  IRMapping copies;
};

} // namespace

/// `position` is an index, or a select between one and -1.
static Value countFromStepStart(CodeBuilder &b, BodyCopier &copier,
                                Value position, Value offsets) {
  auto select = position.getDefiningOp<arith::SelectOp>();
  if (!select)
    return offsets;
  Value ifTrue = offsets, ifFalse = b.integer(offsets.getType(), -1);
  if (!select.getTrueValue().getDefiningOp<mlir::tally::IndexOp>())
    std::swap(ifTrue, ifFalse);
  return b.select(copier.get(select.getCondition()), ifTrue, ifFalse);
}

Values mlir::tally::emitElement(FunctionBuilder &function, SweepOp sweep,
                                const StateFields &state, ValueRange inputs,
                                Value stepStart, Value offsets) {
  CodeBuilder &b = function.b;
  Region &body = sweep.getElement();
  unsigned slots = getSlots(offsets.getType());
  BodyCopier copier(function, body, slots);
  for (auto [argument, input] : llvm::zip_equal(body.getArguments(), inputs))
    copier.set(argument, input);
  for (IndexOp index : body.getOps<IndexOp>())
    copier.set(index, b.add(b.broadcast(stepStart, slots),
                            b.resize(offsets, b.getI64Type())));
  copier.copyOps();

  Values results;
  ValueRange yielded = copier.getYielded();
  for (Value output : yielded.drop_back(state.fields.size()))
    results.push_back(copier.get(output));
  for (auto [field, value] :
       llvm::zip(state.fields, yielded.take_back(state.fields.size())))
    results.push_back(
        field.encode(b, field.encoding == Encoding::Position
                            ? countFromStepStart(b, copier, value, offsets)
                            : copier.get(value)));
  return results;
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

Values mlir::tally::emitOrderedJoin(FunctionBuilder &function, SweepOp sweep,
                                    const StateFields &state, ValueRange lhs,
                                    ValueRange rhs, bool ascending) {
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
  copier.copyOps();
  return llvm::map_to_vector(split(state, copier.getYielded()).ordered,
                             [&](Value value) { return copier.get(value); });
}
