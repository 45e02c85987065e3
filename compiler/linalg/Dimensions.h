#ifndef TALLY_COMPILER_LINALG_DIMENSIONS_H
#define TALLY_COMPILER_LINALG_DIMENSIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tally {

/// The loops of a function and the dimensions of its tensors, in sets that must
/// run along one axis because an op indexes one by the other.
class Dimensions {
public:
  /// A set, by any of its members.
  using Set = unsigned;
  using Sets = SmallVector<Set>;

  /// Refuses an op that is not understood.
  LogicalResult gather(func::FuncOp function);

  /// The same for all members of a set.
  Set find(Set member);
  /// May be dynamic.
  int64_t getExtent(Set set) { return members[find(set)].extent; }
  /// Fails if their extents differ, and blames `op`.
  LogicalResult unite(Set left, Set right, Operation *op);

  /// For each argument of the function, then each result.
  SmallVector<Sets> operands;
  /// For each loop of a nest, unless its results are the same everywhere.
  llvm::MapVector<Operation *, Sets> loops;
  /// For each `tensor.dim`.
  llvm::MapVector<Operation *, Set> measured;

private:
  struct Member {
    Set parent;
    int64_t extent;
    bool isInArgument;
  };

  Set create(int64_t extent, bool isInArgument = false);
  Sets use(Value value);
  LogicalResult visit(Operation *op);
  LogicalResult visitNest(Operation *op);
  LogicalResult visitReshape(Operation *op);
  LogicalResult visitDim(Operation *op);
  LogicalResult applySizes();

  SmallVector<Member> members;
  DenseMap<Value, Sets> ofTensor;
  /// Tensors that are the same everywhere, with their dynamic sizes. Front ends
  /// share them between unrelated ops, so each use gets sets of its own.
  DenseMap<Value, SmallVector<Value>> uniform;
  SmallVector<std::pair<Set, Value>> dynamicSizes;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_DIMENSIONS_H
