#include "compiler/linalg/Axes.h"
#include "compiler/linalg/Dimensions.h"
#include "compiler/linalg/Upstream.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tally;
using Set = Dimensions::Set;
using Sets = Dimensions::Sets;

namespace {

class AxisFinder {
public:
  explicit AxisFinder(func::FuncOp function) : function(function) {}

  FailureOr<FunctionAxes> find() {
    if (failed(dimensions.gather(function)) || failed(pairReductions()))
      return failure();
    numberAxes();
    for (auto &[op, loops] : dimensions.loops)
      if (failed(addNest(LoopNest(op), loops)))
        return failure();
    for (auto [op, set] : dimensions.measured) {
      if (ShapedType::isStatic(dimensions.getExtent(set)))
        axes.sizes[op] = dimensions.getExtent(set);
      else
        axes.ofOp[op] = getAxes(set);
    }
    for (const Sets &operand : dimensions.operands) {
      SmallVector<int64_t> own = getAxes(operand);
      axes.space.operandAxes.emplace_back(own.begin(), own.end());
    }
    if (failed(verifyResults()) || failed(verifyAssertions()))
      return failure();
    return std::move(axes);
  }

private:
  /// Those of an extent other than 1, as `find` names them.
  Sets getLong(ArrayRef<Set> sets) {
    Sets found;
    for (Set set : sets)
      if (dimensions.getExtent(set) != 1)
        found.push_back(dimensions.find(set));
    return found;
  }

  Sets getReduced(Operation *op) {
    Sets reduced;
    for (auto [loop, isReduction] :
         llvm::zip(dimensions.loops[op], LoopNest(op).isReduction))
      if (isReduction)
        reduced.push_back(loop);
    return getLong(reduced);
  }

  /// Reductions of tensors that no op relates, as in sum(x) / sum(y), share a
  /// row by the order of their loops.
  LogicalResult pairReductions() {
    for (Operation *op : llvm::make_first_range(dimensions.loops)) {
      Sets reduced = getReduced(op);
      if (reduced.empty())
        continue;
      if (!firstReduction)
        firstReduction = op;
      Sets row = getReduced(firstReduction);
      if (std::ranges::is_permutation(reduced, row))
        continue;
      auto isLoopOfFirst = [&](Set set) {
        return llvm::is_contained(getLong(dimensions.loops[firstReduction]),
                                  set);
      };
      if (reduced.size() != row.size() ||
          llvm::any_of(reduced, isLoopOfFirst)) {
        InFlightDiagnostic error = op->emitOpError(
            "reduces other axes than an earlier op, but a kernel has one row");
        error.attachNote(firstReduction->getLoc()) << "the earlier op";
        return error;
      }
      for (auto [ours, theirs] : llvm::zip(reduced, row))
        if (failed(dimensions.unite(theirs, ours, op)))
          return failure();
    }
    return success();
  }

  /// The results set the order, so that they are written densely.
  void numberAxes() {
    llvm::SetVector<Set> all;
    ArrayRef<Sets> operands = dimensions.operands;
    for (const Sets &result : operands.take_back(function.getNumResults()))
      all.insert_range(getLong(result));
    for (const Sets &operand : operands)
      all.insert_range(getLong(operand));
    for (const Sets &loops : llvm::make_second_range(dimensions.loops))
      all.insert_range(getLong(loops));
    if (firstReduction) {
      Sets row = getReduced(firstReduction);
      all.remove_if([&](Set set) { return llvm::is_contained(row, set); });
      axes.space.rowRank = all.size();
      all.insert_range(row);
    }
    for (auto [axis, set] : llvm::enumerate(all)) {
      axisOf[set] = static_cast<int64_t>(axis);
      int64_t extent = dimensions.getExtent(set);
      axes.space.extents.push_back(
          ShapedType::isDynamic(extent) ? IterationSpace::none : extent);
    }
  }

  SmallVector<int64_t> getAxes(ArrayRef<Set> sets) {
    return llvm::map_to_vector(sets, [&](Set set) {
      return axisOf.lookup_or(dimensions.find(set), IterationSpace::none);
    });
  }

  LogicalResult addNest(const LoopNest &nest, ArrayRef<Set> loops) {
    Sets distinct = getLong(loops);
    if (DenseSet<Set>(llvm::from_range, distinct).size() != distinct.size())
      return nest.op->emitOpError(
          "needs two of its loops to be one axis, since the function reads a "
          "tensor in two orientations; pass that tensor twice");
    for (AffineMap map : ArrayRef(nest.maps).drop_front(nest.inputCount))
      for (auto [loop, set] : llvm::enumerate(loops))
        if (dimensions.getExtent(set) != 1 &&
            map.isFunctionOfDim(loop) == nest.isReduction[loop])
          return nest.op->emitOpError(
              "must index each result by its parallel loops, and no others");
    axes.ofOp[nest.op] = getAxes(loops);
    if (Sets reduced = getReduced(nest.op); !reduced.empty())
      axes.reducedBy[nest.op] = getAxes(reduced);
    return success();
  }

  LogicalResult verifyResults() {
    const IterationSpace &space = axes.space;
    for (auto [position, result] : llvm::enumerate(
             ArrayRef(space.operandAxes).take_back(function.getNumResults()))) {
      size_t spanned =
          result.size() - llvm::count(result, IterationSpace::none);
      bool isPerRow =
          spanned == space.rowRank && llvm::none_of(result, [&](int64_t axis) {
            return axes.isRowAxis(axis);
          });
      if (!isPerRow && spanned != space.extents.size())
        return function.front().getTerminator()->emitOpError("gives result ")
               << position << " along " << spanned << " of the function's "
               << space.extents.size()
               << " axes, but a kernel's results run along all of them, or all "
                  "that it does not reduce";
    }
    return success();
  }

  /// A call checks that the dimensions along one axis have one extent.
  bool isCheckedByCalls(Value condition) {
    auto equality = condition.getDefiningOp<arith::CmpIOp>();
    if (!equality || equality.getPredicate() != arith::CmpIPredicate::eq)
      return false;
    Operation *left = equality.getLhs().getDefiningOp();
    Operation *right = equality.getRhs().getDefiningOp();
    if (!dimensions.measured.contains(left))
      std::swap(left, right);
    if (!left || !right)
      return false;
    if (!axes.sizes.contains(left))
      return dimensions.measured.contains(right) &&
             axes.ofOp.lookup(left) == axes.ofOp.lookup(right);
    APInt constant;
    if (matchPattern(right, m_ConstantInt(&constant)))
      return constant.getSExtValue() == axes.sizes[left];
    return axes.sizes.lookup_or(right, -1) == axes.sizes[left];
  }

  LogicalResult verifyAssertions() {
    WalkResult result = function.walk([&](Operation *op) -> WalkResult {
      if (classify(op) != SourceKind::Assert ||
          isCheckedByCalls(op->getOperand(0)))
        return success();
      return op->emitOpError("can only compare two extents along one axis, "
                             "since a kernel never traps");
    });
    return failure(result.wasInterrupted());
  }

  func::FuncOp function;
  Dimensions dimensions;
  Operation *firstReduction = nullptr;
  DenseMap<Set, int64_t> axisOf;
  FunctionAxes axes;
};

} // namespace

FailureOr<FunctionAxes> mlir::tally::findAxes(func::FuncOp function) {
  return AxisFinder(function).find();
}
