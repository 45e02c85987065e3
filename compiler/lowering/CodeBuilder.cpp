#include "compiler/lowering/CodeBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

Type mlir::tally::withElement(Type type, Type element) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(element);
  return element;
}

Type mlir::tally::withSlots(Type element, unsigned slots) {
  return slots == 1 ? element : VectorType::get(slots, element);
}

unsigned mlir::tally::getSlots(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

Type mlir::tally::getBitsType(Type type) {
  return withElement(type,
                     IntegerType::get(type.getContext(), getBitWidth(type)));
}

unsigned mlir::tally::getBitWidth(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

unsigned mlir::tally::getByteWidth(Type type) {
  return llvm::divideCeil(getBitWidth(type), 8);
}

static Value splat(CodeBuilder &b, Type type, TypedAttr value) {
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, Attribute(value));
  return arith::ConstantOp::create(b, value);
}

Value CodeBuilder::integer(Type type, const APInt &value) {
  return splat(*this, type, getIntegerAttr(getElementTypeOrSelf(type), value));
}

Value CodeBuilder::integer(Type type, int64_t value) {
  return integer(type, APInt(64, value).trunc(getBitWidth(type)));
}

Value CodeBuilder::real(Type type, const APFloat &value) {
  return splat(*this, type, getFloatAttr(getElementTypeOrSelf(type), value));
}

Value CodeBuilder::zero(Type type) {
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Value CodeBuilder::compare(arith::CmpIPredicate predicate, Value a, Operand b) {
  return arith::CmpIOp::create(*this, predicate, a,
                               materialize(b, a.getType()));
}

Value CodeBuilder::equal(Value a, Operand b) {
  return compare(arith::CmpIPredicate::eq, a, b);
}

Value CodeBuilder::notEqual(Value a, Operand b) {
  return compare(arith::CmpIPredicate::ne, a, b);
}

Value CodeBuilder::less(Value a, Operand b) {
  return compare(arith::CmpIPredicate::ult, a, b);
}

Value CodeBuilder::select(Value condition, Value a, Operand b) {
  return arith::SelectOp::create(*this, condition, a,
                                 materialize(b, a.getType()));
}

Values CodeBuilder::selectEach(Value condition, ValueRange ifTrue,
                               ValueRange ifFalse) {
  Values results;
  for (auto [first, second] : llvm::zip_equal(ifTrue, ifFalse))
    results.push_back(select(condition, first, second));
  return results;
}

Value CodeBuilder::lowestBit(Value bits) {
  return math::CountTrailingZerosOp::create(*this, bits);
}

Value CodeBuilder::ceilPowerOfTwo(Value number) {
  Type type = number.getType();
  Value zeros = math::CountLeadingZerosOp::create(*this, sub(number, 1));
  return shl(integer(type, 1), sub(integer(type, getBitWidth(type)), zeros));
}

Value CodeBuilder::resize(Value value, Type element, bool isSigned) {
  Type type = withElement(value.getType(), element);
  if (type == value.getType())
    return value;
  if (getBitWidth(type) < getBitWidth(value.getType()))
    return arith::TruncIOp::create(*this, type, value);
  if (isSigned)
    return arith::ExtSIOp::create(*this, type, value);
  return arith::ExtUIOp::create(*this, type, value);
}

Value CodeBuilder::broadcast(Value scalar, unsigned slots) {
  if (slots == getSlots(scalar.getType()))
    return scalar;
  return vector::BroadcastOp::create(*this, withSlots(scalar.getType(), slots),
                                     scalar);
}

Value CodeBuilder::slotNumbers(unsigned slots) {
  auto numbers = llvm::to_vector_of<int32_t>(llvm::seq(slots));
  return arith::ConstantOp::create(*this, getI32VectorAttr(numbers));
}

Value CodeBuilder::toBits(Value value) {
  return fromBits(value, getBitsType(value.getType()));
}

Value CodeBuilder::fromBits(Value bits, Type type) {
  if (bits.getType() == type)
    return bits;
  return arith::BitcastOp::create(*this, type, bits);
}

Values CodeBuilder::splitIntoHalves(Value value) {
  Value bits = toBits(value);
  Values halves = {resize(bits, getI32Type())};
  if (getBitWidth(bits.getType()) == 64)
    halves.push_back(resize(shr(bits, 32), getI32Type()));
  return halves;
}

Value CodeBuilder::joinHalves(ArrayRef<Value> &halves, Type type) {
  Value bits = resize(halves.consume_front(), getBitsType(type));
  if (getBitWidth(type) == 64)
    bits = bitOr(bits, shl(resize(halves.consume_front(), bits.getType()), 32));
  return fromBits(bits, type);
}

void CodeBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

Values CodeBuilder::when(Value condition, ValueRange otherwise,
                         function_ref<Values()> body) {
  return choose(condition, body, [&] { return Values(otherwise); });
}

Values CodeBuilder::choose(Value condition, function_ref<Values()> ifTrue,
                           function_ref<Values()> ifFalse) {
  auto yield = [&](function_ref<Values()> body) {
    return [&, body](OpBuilder &, Location) {
      scf::YieldOp::create(*this, body());
    };
  };
  return scf::IfOp::create(*this, condition, yield(ifTrue), yield(ifFalse))
      .getResults();
}

// The callbacks below build through this object: scf hands back the builder
// that it was given.

Values CodeBuilder::forRange(Value begin, Value end, int64_t step,
                             ValueRange carried,
                             function_ref<Values(Value, ValueRange)> body) {
  return scf::ForOp::create(
             *this, begin, end, word(step), carried,
             [&](OpBuilder &, Location, Value position, ValueRange values) {
               scf::YieldOp::create(*this, body(position, values));
             })
      .getResults();
}

Values CodeBuilder::whileTrue(ValueRange carried,
                              function_ref<Value(ValueRange)> condition,
                              function_ref<Values(ValueRange)> body) {
  return scf::WhileOp::create(
             *this, carried.getTypes(), carried,
             [&](OpBuilder &, Location, ValueRange values) {
               scf::ConditionOp::create(*this, condition(values), values);
             },
             [&](OpBuilder &, Location, ValueRange values) {
               scf::YieldOp::create(*this, body(values));
             })
      .getResults();
}

Values
CodeBuilder::repeat(ValueRange carried,
                    function_ref<std::pair<Value, Values>(ValueRange)> body) {
  return scf::WhileOp::create(
             *this, carried.getTypes(), carried,
             [&](OpBuilder &, Location, ValueRange values) {
               auto [goesOn, next] = body(values);
               scf::ConditionOp::create(*this, goesOn, next);
             },
             [&](OpBuilder &, Location, ValueRange values) {
               scf::YieldOp::create(*this, values);
             })
      .getResults();
}
