#include "compiler/lowering/Witness.h"
#include "compiler/lowering/Element.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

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
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             math::AbsFOp>(op) &&
         llvm::any_of(op->getOperands(), isSpoilt);
}

Value Witness::start(unsigned slots) {
  auto testsF64 = [](Operation &op) {
    return isFiniteTest(&op) && op.getOperand(0).getType().isF64();
  };
  // Wide enough that no finite value overflows it.
  Type type = llvm::any_of(sweep.getElement().front(), testsF64)
                  ? b.getF64Type()
                  : b.getF32Type();
  return b.zero(withSlots(type, slots));
}

Value Witness::add(Value trace, Value assumed, ValueRange terms) {
  for (auto [place, field, term] : llvm::enumerate(ordered, terms))
    // A narrow sum would often overflow, and each time waste a step.
    if (field.isFloatSum && getBitWidth(field.type) >= 32 &&
        spoils(assumed, term)) {
      sums.insert(place);
      return trace;
    }

  // A product with zero is NaN just if its factor is not finite.
  if (assumed.getType() != trace.getType())
    assumed = CastOp::create(b, trace.getType(), assumed, /*isUnsigned=*/false,
                             /*saturate=*/false);
  return math::FmaOp::create(b, assumed, b.zero(trace.getType()), trace);
}

Value Witness::sawFault(Value trace, ValueRange joined) {
  Value isWrong = math::IsNaNOp::create(b, trace);
  if (getSlots(trace.getType()) > 1)
    isWrong =
        vector::ReductionOp::create(b, vector::CombiningKind::OR, isWrong);
  for (size_t place : sums)
    isWrong = b.bitOr(isWrong,
                      b.bitXor(math::IsFiniteOp::create(b, joined[place]), 1));
  return isWrong;
}
