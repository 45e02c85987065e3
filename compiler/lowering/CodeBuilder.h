#ifndef TALLY_COMPILER_LOWERING_CODEBUILDER_H
#define TALLY_COMPILER_LOWERING_CODEBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::tally {

using Values = SmallVector<Value>;

/// `type`, a scalar or a vector, with another element type.
Type withElement(Type type, Type element);
/// A vector of `element`, or `element` itself for one slot.
Type withSlots(Type element, unsigned slots);
unsigned getSlots(Type type);
/// The integer type of the same shape and width.
Type getBitsType(Type type);
unsigned getBitWidth(Type type);
/// Bytes of an element in memory.
unsigned getByteWidth(Type type);

/// A builder with shorthands for integer arithmetic, on scalars or vectors, and
/// for structured control flow.
class CodeBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// A second operand: a value, or a constant that takes the first one's type.
  struct Operand {
    Operand(Value value) : value(value) {}
    Operand(int64_t constant) : constant(constant) {}
    Value value;
    int64_t constant = 0;
  };

  Value integer(Type type, const APInt &value);
  Value integer(Type type, int64_t value);
  Value word(int64_t value) { return integer(getI64Type(), value); }
  Value real(Type type, const APFloat &value);
  Value zero(Type type);

  Value add(Value a, Operand b) {
    return b.value || b.constant ? binary<arith::AddIOp>(a, b) : a;
  }
  Value sub(Value a, Operand b) { return binary<arith::SubIOp>(a, b); }
  Value mul(Value a, Operand b) {
    return b.value || b.constant != 1 ? binary<arith::MulIOp>(a, b) : a;
  }
  Value div(Value a, Operand b) { return binary<arith::DivUIOp>(a, b); }
  Value bitAnd(Value a, Operand b) { return binary<arith::AndIOp>(a, b); }
  Value bitOr(Value a, Operand b) { return binary<arith::OrIOp>(a, b); }
  Value bitXor(Value a, Operand b) { return binary<arith::XOrIOp>(a, b); }
  Value shl(Value a, Operand b) { return binary<arith::ShLIOp>(a, b); }
  Value shr(Value a, Operand b) {
    return b.value || b.constant ? binary<arith::ShRUIOp>(a, b) : a;
  }
  Value shrSigned(Value a, Operand b) { return binary<arith::ShRSIOp>(a, b); }
  Value min(Value a, Operand b) { return binary<arith::MinUIOp>(a, b); }
  Value max(Value a, Operand b) { return binary<arith::MaxUIOp>(a, b); }

  Value compare(arith::CmpIPredicate predicate, Value a, Operand b);
  Value equal(Value a, Operand b);
  Value notEqual(Value a, Operand b);
  /// Unsigned, as are `min` and `max`.
  Value less(Value a, Operand b);
  Value select(Value condition, Value a, Operand b);
  Values selectEach(Value condition, ValueRange ifTrue, ValueRange ifFalse);
  /// The position of the lowest bit that is set, or the width if none is.
  Value lowestBit(Value bits);
  /// Of a number that is 2 or more.
  Value ceilPowerOfTwo(Value number);

  /// Extends or truncates an integer to `element`.
  Value resize(Value value, Type element, bool isSigned = false);
  /// A vector is left as it is.
  Value broadcast(Value scalar, unsigned slots);
  /// A vector of i32 that counts from 0.
  Value slotNumbers(unsigned slots);
  Value toBits(Value value);
  Value fromBits(Value bits, Type type);
  /// The bits of a scalar in an i32, or in two with the low half first.
  Values splitIntoHalves(Value value);
  /// Takes a scalar's halves off the front of `halves`.
  Value joinHalves(ArrayRef<Value> &halves, Type type);

  /// A null condition always holds.
  void when(Value condition, function_ref<void()> body);
  /// Gives `otherwise` where the condition is false.
  Values when(Value condition, ValueRange otherwise,
              function_ref<Values()> body);
  Values choose(Value condition, function_ref<Values()> ifTrue,
                function_ref<Values()> ifFalse);
  Values forRange(Value begin, Value end, int64_t step, ValueRange carried,
                  function_ref<Values(Value, ValueRange)> body);
  Values whileTrue(ValueRange carried,
                   function_ref<Value(ValueRange)> condition,
                   function_ref<Values(ValueRange)> body);
  /// Runs `body` at least once. It gives whether to go on, and with what.
  Values repeat(ValueRange carried,
                function_ref<std::pair<Value, Values>(ValueRange)> body);

private:
  Value materialize(Operand operand, Type type) {
    return operand.value ? operand.value : integer(type, operand.constant);
  }

  template <typename Op>
  Value binary(Value a, Operand b) {
    return Op::create(*this, a, materialize(b, a.getType()));
  }
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_CODEBUILDER_H
