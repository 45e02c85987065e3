#include "compiler/lowering/Witness.h"
#include "compiler/lowering/Element.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr unsigned maxDepth = 6;

/// Whether `result` is NaN or Inf whenever `source` is.
static bool spoils(Value source, Value result, unsigned depth = 0) {
  if (result == source)
    return true;
  Operation *op = result.getDefiningOp();
  if (!op || depth == maxDepth)
    return false;
  auto isSpoilt = [&](Value operand) {
    return spoils(source, operand, depth + 1);
  };
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return (matchPattern(select.getCondition(), m_One()) &&
            isSpoilt(select.getTrueValue())) ||
           (matchPattern(select.getCondition(), m_Zero()) &&
            isSpoilt(select.getFalseValue()));
  if (auto cast = dyn_cast<CastOp>(op))
    return getElementTypeOrSelf(result).isFloat() && !cast.getSaturate() &&
           isSpoilt(cast.getInput());
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             math::AbsFOp>(op) &&
         llvm::any_of(op->getOperands(), isSpoilt);
}

Value Witness::start(unsigned slots) {
  SetVector<Type> tested;
  for (Operation &op : sweep.getElement().front())
    if (isFiniteTest(&op))
      tested.insert(op.getOperand(0).getType());
  if (slots == 1 && tested.size() == 1 && getBitWidth(tested[0]) == 16)
    return b.zero(tested[0]);
  // Wide enough that no finite value overflows it.
  Type type = tested.contains(b.getF64Type()) ? b.getF64Type() : b.getF32Type();
  return b.zero(withSlots(type, slots));
}

bool Witness::entrustToSum(Value assumed, ValueRange terms) {
  for (auto [place, field, term] : llvm::enumerate(ordered, terms))
    // A narrow sum would often overflow, and each time waste a step.
    if (field.isFloatSum && getBitWidth(field.type) >= 32 &&
        spoils(assumed, term)) {
      sums.insert(place);
      return true;
    }
  return false;
}

Value Witness::add(Value trace, ArrayRef<Value> assumed, ValueRange terms) {
  for (Value value : assumed) {
    auto showsIt = [&](Value other) {
      return other != value && spoils(value, other);
    };
    if (llvm::any_of(assumed, showsIt) || entrustToSum(value, terms))
      continue;
    // A GPU takes the greatest of several halves at once, and need not widen.
    if (getBitWidth(trace.getType()) == 16) {
      trace =
          arith::MaximumFOp::create(b, trace, math::AbsFOp::create(b, value));
      continue;
    }
    // A product with zero is NaN just if its factor is not finite.
    if (value.getType() != trace.getType())
      value = CastOp::create(b, trace.getType(), value, /*isUnsigned=*/false,
                             /*saturate=*/false);
    trace = math::FmaOp::create(b, value, b.zero(trace.getType()), trace);
  }
  return trace;
}

Value Witness::sawFault(Value trace, ValueRange joined) {
  Value isWrong = b.bitXor(math::IsFiniteOp::create(b, trace), 1);
  if (getSlots(trace.getType()) > 1)
    isWrong =
        vector::ReductionOp::create(b, vector::CombiningKind::OR, isWrong);
  for (size_t place : sums)
    isWrong = b.bitOr(isWrong,
                      b.bitXor(math::IsFiniteOp::create(b, joined[place]), 1));
  return isWrong;
}
