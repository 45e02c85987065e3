#include "compiler/transforms/Split.h"
#include "compiler/transforms/KernelBody.h"
#include "compiler/transforms/NumberFields.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tally;

using Reductions = SmallVector<ReduceOp>;

static SmallVector<Reductions> getRounds(KernelOp kernel) {
  SmallVector<Reductions> rounds;
  for (ArrayRef<Operation *> stage : groupIntoStages(*kernel.getBody())) {
    Reductions reductions;
    for (Operation *op : stage)
      if (auto reduce = dyn_cast<ReduceOp>(op))
        reductions.push_back(reduce);
    if (!reductions.empty())
      rounds.push_back(reductions);
  }
  return rounds;
}

/// Whether there were elements, then the fields of each reduction.
static SmallVector<Type> getStateTypes(ArrayRef<ReduceOp> round) {
  SmallVector<Type> types = {IntegerType::get(round.front()->getContext(), 1)};
  for (ReduceOp reduce : round)
    llvm::append_range(types, reduce.getResultTypes());
  return types;
}

namespace {

/// A copy of a kernel that is told its place in the row, and the states of the
/// rounds before one.
class Derivation {
public:
  Derivation(KernelOp original, unsigned round)
      : kernel(original.clone()), body(*kernel->getBody()),
        b(original.getLoc(), body.getTerminator()),
        inputs(original.getInputs().getValue()),
        seesNaNBits(mlir::tally::seesNaNBits(original)) {
    kernel->removeRowsAttr();
    passOrigin();
    SmallVector<Reductions> rounds = getRounds(*kernel);
    for (const Reductions &earlier : ArrayRef(rounds).take_front(round))
      passState(earlier);
    if (round < rounds.size())
      reductions = rounds[round];
    b.setInsertionPoint(body.getTerminator());
  }

  OwningOpRef<KernelOp> reduce() && {
    SmallVector<Value> state = {arith::CmpIOp::create(
        b, arith::CmpIPredicate::ne, LengthOp::create(b), getZero())};
    for (ReduceOp reduce : reductions) {
      reduce.getInitMutable().clear();
      llvm::append_range(state, reduce.getResults());
    }
    returnState(state);
    for (ReduceOp reduce : reductions)
      for (unsigned field = 0; field < reduce.getNumResults(); ++field)
        shiftAfterwards(reduce, field);
    return std::move(*this).finish();
  }

  OwningOpRef<KernelOp> join() && {
    SmallVector<Type> types = getStateTypes(reductions);
    SmallVector<Value> rows;
    for (Type type : types)
      rows.push_back(addArgument("states", getRowType(type)));
    auto joined = ReduceOp::create(b, types, rows, ValueRange());
    buildCombiner(joined);
    returnState(joined.getResults());

    for (unsigned i = inputs.size() - rows.size(); i-- > 0;)
      if (isRowType(body.getArgument(i).getType())) {
        body.eraseArgument(i);
        inputs.erase(inputs.begin() + i);
      }
    return std::move(*this).finish();
  }

  OwningOpRef<KernelOp> finish() && {
    shiftNumbers();
    eraseUnusedOps(body);
    kernel->setInputsAttr(b.getArrayAttr(inputs));
    return std::move(kernel);
  }

private:
  /// Appends a parameter, with a number after `stem` if that name is taken.
  void addParameter(SmallVector<Attribute> &parameters, StringRef stem,
                    Type type) {
    StringAttr name = b.getStringAttr(stem);
    auto isTaken = [&](Attribute parameter) {
      return cast<ParameterAttr>(parameter).getName() == name;
    };
    for (unsigned number = 1; llvm::any_of(parameters, isTaken); ++number)
      name = b.getStringAttr(stem + Twine(number));
    parameters.push_back(ParameterAttr::get(
        b.getContext(), name, type, /*isUnsigned=*/false, /*inPlace=*/false,
        TypedAttr(), /*isNonNegative=*/false));
  }

  Value addArgument(StringRef name, Type type) {
    addParameter(inputs, name, type);
    return body.addArgument(type, b.getLoc());
  }

  void passOrigin() {
    first = addArgument("first", b.getI64Type());
    Value length = addArgument("length", b.getI64Type());
    firstMember = addArgument("member", b.getI64Type());
    memberStart = addArgument("member_start", b.getI64Type());
    kernel->walk([&](LengthOp own) {
      own.replaceAllUsesWith(length);
      own.erase();
    });
  }

  /// Makes a value that counts as this op does count from the row's start.
  Value shift(Value value, Operation *number) {
    Value by = isa<IndexOp>(number)    ? first
               : isa<MemberOp>(number) ? firstMember
                                       : memberStart;
    return arith::AddIOp::create(b, value, by);
  }

  void shiftNumbers() {
    kernel->walk([&](Operation *op) {
      if (!isa<IndexOp, MemberOp, MemberStartOp>(op) || unshifted.contains(op))
        return;
      b.setInsertionPointAfter(op);
      Value own = op->getResult(0), shifted = shift(own, op);
      own.replaceAllUsesExcept(shifted, shifted.getDefiningOp());
    });
  }

  /// The lowering has cheap forms for a field of plain numbers. So such a field
  /// is shifted once, after the reduction, and not in each element.
  void shiftAfterwards(ReduceOp reduce, unsigned field) {
    auto row = dyn_cast<OpResult>(reduce.getInputs()[field]);
    if (!row || !row.hasOneUse() ||
        !isOnlyPickedAndCompared({*reduce.getBody(), field}))
      return;
    Operation *yield = cast<MapOp>(row.getOwner()).getBody()->getTerminator();
    OpOperand &element = yield->getOpOperand(row.getResultNumber());
    Operation *number = getNumberOrMinusOne(element.get());
    if (!number)
      return;

    IRMapping copies;
    b.setInsertionPoint(yield);
    unshifted.insert(b.clone(*number, copies));
    if (auto select = element.get().getDefiningOp<arith::SelectOp>())
      b.clone(*select, copies);
    element.set(copies.lookup(element.get()));

    b.setInsertionPointAfter(reduce);
    Value picked = reduce.getResult(field);
    OpOperand &returned = *picked.use_begin();
    Value isNone =
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, picked, getZero());
    returned.set(
        arith::SelectOp::create(b, isNone, picked, shift(picked, number)));
  }

  Value getZero() {
    return arith::ConstantOp::create(b, b.getI64IntegerAttr(0));
  }

  void passState(ArrayRef<ReduceOp> round) {
    SmallVector<Value> state;
    for (Type type : getStateTypes(round))
      state.push_back(addArgument("state", type));
    ValueRange fields = ValueRange(state).drop_front();
    for (ReduceOp reduce : round) {
      b.setInsertionPoint(reduce);
      reduce->replaceAllUsesWith(joinInit(
          b, reduce, fields.take_front(reduce.getNumResults()), state.front()));
      fields = fields.drop_front(reduce.getNumResults());
      reduce.erase();
    }
  }

  /// A side that had no elements lets the other pass through.
  void buildCombiner(ReduceOp joined) {
    OpBuilder::InsertionGuard guard(b);
    Block *combiner = b.createBlock(&joined.getCombiner());
    auto addSide = [&] {
      return llvm::map_to_vector(joined.getResultTypes(), [&](Type type) {
        return Value(combiner->addArgument(type, b.getLoc()));
      });
    };
    SmallVector<Value> lower = addSide(), upper = addSide();

    SmallVector<Value> state = {arith::OrIOp::create(b, lower[0], upper[0])};
    for (ReduceOp reduce : reductions) {
      SmallVector<Value> arguments;
      for (ArrayRef<Value> side : {ArrayRef(lower), ArrayRef(upper)})
        llvm::append_range(arguments,
                           side.slice(state.size(), reduce.getNumResults()));
      for (Value both : inlineBody(b, *reduce.getBody(), arguments)) {
        size_t field = state.size();
        Value withLower =
            arith::SelectOp::create(b, upper[0], both, lower[field]);
        state.push_back(
            arith::SelectOp::create(b, lower[0], withLower, upper[field]));
      }
    }
    YieldOp::create(b, state);
  }

  /// Another of the kernels may look at the bits of a NaN in the state. Looking
  /// at them here too makes those that were computed canonical.
  Value showBits(Value field) {
    auto type = dyn_cast<FloatType>(field.getType());
    if (!type || !seesNaNBits)
      return field;
    Value bits =
        arith::BitcastOp::create(b, b.getIntegerType(type.getWidth()), field);
    return arith::BitcastOp::create(b, type, bits);
  }

  void returnState(ValueRange state) {
    SmallVector<Attribute> outputs;
    SmallVector<Value> values;
    for (Value field : state) {
      addParameter(outputs, "state", field.getType());
      values.push_back(showBits(field));
    }
    kernel->setOutputsAttr(b.getArrayAttr(outputs));
    body.getTerminator()->setOperands(values);
    eraseUnusedOps(body);
  }

  OwningOpRef<KernelOp> kernel;
  Block &body;
  ImplicitLocOpBuilder b;
  SmallVector<Attribute> inputs;
  bool seesNaNBits;
  /// The arguments that are added to numbers, but for those in `unshifted`.
  Value first, firstMember, memberStart;
  DenseSet<Operation *> unshifted;
  /// Those of the round.
  Reductions reductions;
};

} // namespace

SmallVector<OwningOpRef<KernelOp>> tally::splitKernel(KernelOp kernel) {
  eraseUnusedOps(*kernel.getBody());
  unsigned rounds = getRounds(kernel).size();
  SmallVector<OwningOpRef<KernelOp>> kernels;
  for (unsigned round = 0; round < rounds; ++round) {
    kernels.push_back(Derivation(kernel, round).reduce());
    kernels.push_back(Derivation(kernel, round).join());
  }
  kernels.push_back(Derivation(kernel, rounds).finish());
  return kernels;
}
