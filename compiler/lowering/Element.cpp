#include "compiler/lowering/Element.h"
#include "compiler/lowering/Bodies.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

static Value orZero(CodeBuilder &b, Value word) {
  return word ? word : b.word(0);
}

Value mlir::tally::getEncodingBase(CodeBuilder &b, const Source &source,
                                   const Field &field, Value stepStart) {
  if (field.encoding == Encoding::Member)
    return orZero(b, source.member);
  if (field.encoding == Encoding::MemberStart)
    return orZero(b, source.memberStart);
  return stepStart;
}

bool mlir::tally::isFiniteTest(Operation *op) {
  return isa<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp>(op);
}

/// Whether the kernel could tell one NaN from another.
static bool seesNaNBits(KernelOp kernel) {
  return kernel
      .walk([](Operation *op) {
        return isa<arith::BitcastOp, math::CopySignOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {

class ElementEmitter {
public:
  ElementEmitter(FunctionBuilder &function, const Source &source, Value offsets)
      : b(function.b), source(source), sweep(source.sweep),
        body(sweep.getElement()), offsets(offsets),
        slots(getSlots(offsets.getType())), copier(function, body, slots) {}

  Values emit(ValueRange inputs, Value stepStart) {
    for (auto [argument, row, input] :
         llvm::zip_equal(body.getArguments(), sweep.getInputs(), inputs)) {
      Type stored = getStorage(cast<BlockArgument>(row).getArgNumber(), row);
      copier.set(argument, widen(input, stored, argument.getType()));
      loaded[argument] = input;
    }
    for (Operation &op : body.front().without_terminator()) {
      if (isOnlyForElements(&op))
        copier.set(op.getResult(0), expand(&op, stepStart));
      else if (source.assumesFinite && isFiniteTest(&op))
        assumeFinite(op);
      else
        copier.copy(op);
    }

    Values results;
    ValueRange yielded = copier.getYielded();
    unsigned arguments = sweep->getBlock()->getNumArguments();
    for (auto [row, value] : llvm::zip(sweep.getOutputs(), yielded))
      results.push_back(narrowKeepingBits(
          value,
          getStorage(arguments + row.use_begin()->getOperandNumber(), row)));
    ValueRange state = source.screened ? ValueRange(source.screened)
                                       : yielded.drop_front(results.size());
    if (const std::optional<Ranking> &ranking = source.state.ranking)
      results.push_back(
          ranking->makeKey(b, copier.get(state[ranking->valueField]), offsets));
    else
      for (auto [field, value] : llvm::zip_equal(source.state.fields, state))
        results.push_back(encode(field, value));
    llvm::append_range(results, assumed);
    return results;
  }

private:
  void assumeFinite(Operation &test) {
    assumed.insert(copier.get(test.getOperand(0)));
    copier.set(test.getResult(0), b.integer(withSlots(b.getI1Type(), slots),
                                            isa<math::IsFiniteOp>(test)));
  }

  Type getStorage(unsigned operand, Value like) {
    return source.storage.empty() ? getElementTypeOrSelf(like)
                                  : source.storage[operand];
  }

  Value convert(Value value, Type to, bool isUnsigned) {
    Type type = withSlots(getSignless(to), slots);
    if (type == value.getType())
      return value;
    return CastOp::create(b, type, value, isUnsigned, /*saturate=*/false);
  }

  Value widen(Value value, Type stored, Type wide) {
    Value result = convert(value, wide, stored.isUnsignedInteger());
    if (result != value && stored.isFloat() &&
        seesNaNBits(sweep.getParentOp<KernelOp>()))
      return CanonicalNaNOp::create(b, result);
    return result;
  }

  Value narrow(Value value, Type stored) {
    return convert(copier.get(value), stored, stored.isUnsignedInteger());
  }

  Value expand(Operation *op, Value stepStart) {
    if (auto asStored = dyn_cast<AsStoredOp>(op)) {
      Type stored = getStorage(*asStored.findArgument(), asStored);
      Value rounded = narrow(asStored.getInput(), stored);
      loaded[asStored] = rounded;
      return widen(rounded, stored, asStored.getType());
    }
    if (isa<IndexOp>(op))
      return b.add(b.broadcast(stepStart, slots),
                   b.resize(offsets, b.getI64Type()));
    return b.broadcast(
        orZero(b, isa<MemberOp>(op) ? source.member : source.memberStart),
        slots);
  }

  /// An element that only passes through selects is never converted, which
  /// would change a NaN.
  Value narrowKeepingBits(Value result, Type stored) {
    Type type = withSlots(getSignless(stored), slots);
    if (getSignless(stored) == result.getType())
      return copier.get(result);
    DenseMap<Value, Value> kept;
    for (auto [wide, asLoaded] : loaded)
      if (asLoaded.getType() == type)
        kept[wide] = asLoaded;
    auto toStored = [&](Value value) {
      return kept.contains(value) ? kept.at(value) : narrow(value, stored);
    };
    for (arith::SelectOp select : body.getOps<arith::SelectOp>()) {
      Value ifTrue = select.getTrueValue(), ifFalse = select.getFalseValue();
      if (!kept.contains(ifTrue) && !kept.contains(ifFalse))
        continue;
      Value first = toStored(ifTrue), second = toStored(ifFalse);
      kept[select] = b.select(copier.get(select.getCondition()), first, second);
    }
    return toStored(result);
  }

  Value encode(const Field &field, Value value) {
    if (!field.isNumberOrMinusOne())
      return field.encode(b, copier.get(value));
    auto select = value.getDefiningOp<arith::SelectOp>();
    if (!select)
      return offsets;
    Value isNumber = copier.get(select.getCondition());
    if (matchPattern(select.getTrueValue(), m_Constant()))
      isNumber = b.bitXor(isNumber, 1);
    return field.encoding == Encoding::Position
               ? b.select(isNumber, offsets, -1)
               : isNumber;
  }

  CodeBuilder &b;
  const Source &source;
  SweepOp sweep;
  Region &body;
  Value offsets;
  unsigned slots;
  BodyCopier copier;
  /// For values of the body that were widened: what they were before.
  DenseMap<Value, Value> loaded;
  SetVector<Value> assumed;
};

} // namespace

Values mlir::tally::emitElement(FunctionBuilder &function, const Source &source,
                                ValueRange inputs, Value stepStart,
                                Value offsets) {
  return ElementEmitter(function, source, offsets).emit(inputs, stepStart);
}
