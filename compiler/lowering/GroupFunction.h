#ifndef TALLY_COMPILER_LOWERING_GROUPFUNCTION_H
#define TALLY_COMPILER_LOWERING_GROUPFUNCTION_H

#include "compiler/lowering/Function.h"
#include "runtime/RowForm.h"

namespace mlir::tally {

/// The group that a function is written for.
struct Threads {
  unsigned lanes;
  unsigned workers;
};
/// Nothing once a target has taken the function over.
std::optional<Threads> getThreads(func::FuncOp function);

/// Scratch starts with the merged state of each stage, for later stages to
/// read. The states of the running sweep's groups follow.
struct ScratchLayout {
  explicit ScratchLayout(KernelOp kernel);

  DenseMap<Operation *, unsigned> mergedOffsets;
  unsigned groupsOffset = 0;
};

/// A fact of the call, with the position of its argument or result.
using Query = std::pair<Fact, unsigned>;

/// How a plan calls a function: with the span of a worker, then these facts.
struct Entry {
  StringAttr name;
  unsigned threads = 1;
  SmallVector<Query> queries;
};

/// A function that each group of a launch runs. It takes 64-bit words.
class GroupFunction : public FunctionBuilder {
public:
  /// Without a schedule, the function is for a single thread.
  GroupFunction(KernelOp kernel, ProgramOp program, StringRef name,
                ScheduleAttr schedule, const ScratchLayout &scratch,
                ::tally::Alignment alignment);

  /// Elements, or states, that each worker takes: a power of two.
  Value getSpan() { return function.front().getArgument(0); }
  /// Adds an argument on first use.
  Value query(Fact fact, unsigned position = 0);

  Array getArgumentArray(BlockArgument argument);
  Array getResultArray(unsigned position);
  /// One array for each field of the state records at `address`.
  Arrays getStateArrays(const StateFields &state, Value address);

  Entry finish();

private:
  Value loadArgument(BlockArgument argument) override;
  Values loadMerged(MergeOp merge) override;
  Value getLength() override { return query(Fact::Length); }
  Array getScalarResult(unsigned position) override {
    return getResultArray(position);
  }
  Array getArray(Fact address, unsigned position, Type type);

  const ScratchLayout &scratch;
  ::tally::Alignment alignment;
  Entry entry;
};

unsigned getLanes(ScheduleAttr schedule);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_GROUPFUNCTION_H
