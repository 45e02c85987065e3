#include "compiler/targets/tile/poplar/Scalarize.h"
#include "compiler/lowering/CodeBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;

static SmallVector<Type> getSlotTypes(TypeRange types) {
  SmallVector<Type> slots;
  for (Type type : types)
    slots.append(getSlots(type),
                 isa<VectorType>(type) ? getElementTypeOrSelf(type) : type);
  return slots;
}

namespace {

class Scalarizer {
public:
  explicit Scalarizer(func::FuncOp function)
      : b(function.getLoc(), function.getContext()) {}

  void copyRegion(Region &from, Region &to) {
    OpBuilder::InsertionGuard guard(b);
    for (Block &block : from) {
      SmallVector<Type> types = getSlotTypes(block.getArgumentTypes());
      Block *copy = b.createBlock(&to, to.end(), types,
                                  SmallVector(types.size(), b.getLoc()));
      setSlots(block.getArguments(), copy->getArguments());
      for (Operation &op : block) {
        b.setLoc(op.getLoc());
        setSlots(op.getResults(), copyOp(&op));
      }
    }
  }

private:
  void setSlots(ValueRange originals, ValueRange copies) {
    for (Value original : originals) {
      unsigned count = getSlots(original.getType());
      slots[original] = copies.take_front(count);
      copies = copies.drop_front(count);
    }
  }

  Values getAllSlots(ValueRange originals) {
    Values all;
    for (Value original : originals)
      all.append(slots[original]);
    return all;
  }

  /// Gives the slots of all results, in order.
  Values copyOp(Operation *op) {
    if (op->hasTrait<OpTrait::Elementwise>())
      return copyForEachSlot(op);
    return TypeSwitch<Operation *, Values>(op)
        .Case(
            [&](arith::ConstantOp constant) { return copyConstant(constant); })
        .Case([&](vector::LoadOp load) { return copyLoad(load); })
        .Case([&](vector::StoreOp store) {
          copyStore(store);
          return Values();
        })
        .Case([&](vector::BroadcastOp broadcast) {
          Values source = slots[broadcast.getSource()];
          source.resize(getSlots(broadcast.getType()), Value(source.front()));
          return source;
        })
        .Case([&](vector::ShuffleOp shuffle) {
          Values both = getAllSlots(op->getOperands());
          return llvm::map_to_vector(shuffle.getMask(), [&](int64_t slot) {
            return both[std::max<int64_t>(slot, 0)];
          });
        })
        .Case([&](vector::ExtractOp extract) -> Values {
          ArrayRef<int64_t> position = extract.getStaticPosition();
          if (position.size() != 1 || position[0] < 0)
            return copyWhole(op);
          return {slots[extract.getSource()][position[0]]};
        })
        .Case<vector::ToElementsOp, vector::FromElementsOp>(
            [&](auto) { return getAllSlots(op->getOperands()); })
        .Case([&](vector::ReductionOp reduction) -> Values {
          return {copyReduction(reduction)};
        })
        .Default([&](Operation *) { return copyWhole(op); });
  }

  Operation *createLike(Operation *op, ValueRange operands, TypeRange types) {
    OperationState state(op->getLoc(), op->getName(), operands, types,
                         op->getAttrDictionary().getValue());
    for (Region &region : op->getRegions())
      copyRegion(region, *state.addRegion());
    return b.create(state);
  }

  /// Control flow carries each slot as a value of its own.
  Values copyWhole(Operation *op) {
    return createLike(op, getAllSlots(op->getOperands()),
                      getSlotTypes(op->getResultTypes()))
        ->getResults();
  }

  Values copyForEachSlot(Operation *op) {
    if (op->getNumResults() != 1)
      return copyWhole(op);
    Values results, previous;
    for (auto [slot, type] :
         llvm::enumerate(getSlotTypes(op->getResultTypes()))) {
      Values operands;
      for (Value operand : op->getOperands())
        operands.push_back(
            slots[operand][isa<VectorType>(operand.getType()) ? slot : 0]);
      results.push_back(
          operands == previous
              ? results.back()
              : simplify(createLike(op, operands, type)->getResult(0)));
      previous = operands;
    }
    return results;
  }

  Values copyConstant(arith::ConstantOp op) {
    auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
    if (!dense)
      return copyWhole(op);
    Values results;
    for (Attribute value : dense.getValues<Attribute>())
      results.push_back(arith::ConstantOp::create(b, cast<TypedAttr>(value)));
    return results;
  }

  Value getPosition(ValueRange indices, unsigned slot) {
    Value offset = arith::ConstantIndexOp::create(b, slot);
    return simplify(b.add(slots[indices.front()].front(), offset));
  }

  Values copyLoad(vector::LoadOp op) {
    Values results;
    for (unsigned slot : llvm::seq(getSlots(op.getType())))
      results.push_back(memref::LoadOp::create(
          b, slots[op.getBase()].front(), getPosition(op.getIndices(), slot)));
    return results;
  }

  void copyStore(vector::StoreOp op) {
    Values stored = slots[op.getValueToStore()];
    for (auto [slot, value] : llvm::enumerate(stored))
      memref::StoreOp::create(b, value, slots[op.getBase()].front(),
                              getPosition(op.getIndices(), slot));
  }

  Value copyReduction(vector::ReductionOp op) {
    Value total = op.getAcc() ? slots[op.getAcc()].front() : Value();
    for (Value slot : slots[op.getVector()])
      total = total ? simplify(vector::makeArithReduction(
                          b, b.getLoc(), op.getKind(), total, slot))
                    : slot;
    return total;
  }

  /// Undoes the expansion of `isnan`, `isinf` and `isfinite`, which C++ has.
  Value restoreFloatTest(arith::CmpFOp compare) {
    auto size = compare.getLhs().getDefiningOp<math::AbsFOp>();
    APFloat limit(0.0);
    if (!size || !matchPattern(compare.getRhs(), m_ConstantFloat(&limit)))
      return compare;
    arith::CmpFPredicate predicate = compare.getPredicate();
    if (predicate == arith::CmpFPredicate::UNO && !limit.isNaN())
      return math::IsNaNOp::create(b, size.getOperand());
    if (!limit.isLargest() || limit.isNegative())
      return compare;
    if (predicate == arith::CmpFPredicate::OGT)
      return math::IsInfOp::create(b, size.getOperand());
    if (predicate == arith::CmpFPredicate::OLE)
      return math::IsFiniteOp::create(b, size.getOperand());
    return compare;
  }

  /// Upstream's folds of floats do not keep every rounding, so those stay.
  Value simplify(Value value) {
    Operation *op = value.getDefiningOp();
    if (auto compare = dyn_cast_if_present<arith::CmpFOp>(op))
      return restoreFloatTest(compare);
    if (!op || isa<FloatType>(value.getType()) ||
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>))
      return value;
    SmallVector<Value> folded;
    return succeeded(b.tryFold(op, folded)) && !folded.empty() ? folded.front()
                                                               : value;
  }

  CodeBuilder b;
  DenseMap<Value, Values> slots;
};

} // namespace

OwningOpRef<func::FuncOp> poplar::scalarize(func::FuncOp function) {
  OwningOpRef<func::FuncOp> copy = function.cloneWithoutRegions();
  Scalarizer(function).copyRegion(function.getBody(), copy->getBody());
  copy->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  return copy;
}
