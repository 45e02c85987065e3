#ifndef TALLY_COMPILER_LOWERING_GROUPFUNCTION_H
#define TALLY_COMPILER_LOWERING_GROUPFUNCTION_H

#include "compiler/lowering/Function.h"
#include "compiler/lowering/GroupShape.h"
#include "compiler/lowering/Operands.h"
#include "compiler/lowering/Source.h"

namespace mlir::tally {

/// The group that a function is written for.
struct Threads {
  unsigned lanes;
  unsigned workers;
};
/// Nothing once a target has taken the function over.
std::optional<Threads> getThreads(func::FuncOp function);

/// On a function whose many groups mostly end at once.
inline constexpr StringLiteral briefAttrName = "tally.brief";

/// Scratch starts with a record for each row that takes several launches, in
/// which each stage leaves its merged state for later ones.
struct MergedLayout {
  explicit MergedLayout(KernelOp kernel);

  DenseMap<Operation *, unsigned> offsets;
  unsigned bytes = 0;
};

/// What all the functions of a program are built from.
struct Lowering {
  KernelOp kernel;
  ProgramOp program;
  ::tally::Alignment alignment;
  MergedLayout merged;
};

/// How a plan calls a function.
struct Entry {
  StringAttr name;
  unsigned threads = 1;
  SmallVector<Query> queries;
};

/// A function that each group of a launch runs. It takes 64-bit words.
class GroupFunction : public FunctionBuilder {
public:
  /// `storage` is as in Source.
  GroupFunction(const Lowering &lowering, const Twine &name, GroupShape shape,
                ArrayRef<Type> storage = {});

  GroupShape getShape() const { return shape; }
  /// Adds an argument on first use.
  Value query(Query query);
  Value query(Fact fact) { return query({fact, 0}); }
  Value query(Size size) { return query({size, 0}); }

  /// While `body` builds, the kernel's rows and scalars are those of `row`.
  void inRow(const Row &row, function_ref<void()> body);
  /// The current row's tensors that a sweep reads.
  Arrays getInputs(SweepOp sweep);
  /// The current row, for a sweep whose scalars are then ready.
  Source getSource(SweepOp sweep);

  /// The fields of the state records that start at `address`. For a function
  /// with rows in vectors, theirs are `rowBytes` apart.
  Arrays getRecords(const StateFields &state, Value address,
                    Value rowBytes = {});
  /// Where the current row's merged state of a stage is kept.
  Value getMergedAddress(MergeOp merge);

  /// Whether a team goes on from one stage to the next.
  bool takesWholeRows() const { return isForWholeRows; }
  void takeWholeRows() { isForWholeRows = true; }

  void markBrief() { function->setAttr(briefAttrName, b.getUnitAttr()); }

  Entry finish();

  Operands operands;

private:
  Value loadArgument(BlockArgument argument) override;
  Values loadMerged(MergeOp merge) override;
  Value getLength() override;
  Array getTensor(unsigned operand);
  Array getScalarResult(unsigned position) override;

  const MergedLayout &merged;
  ::tally::Alignment alignment;
  GroupShape shape;
  SmallVector<Type> storage;
  bool isForWholeRows = false;
  Row row;
  Entry entry;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_GROUPFUNCTION_H
