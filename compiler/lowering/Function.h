#ifndef TALLY_COMPILER_LOWERING_FUNCTION_H
#define TALLY_COMPILER_LOWERING_FUNCTION_H

#include "compiler/lowering/Alignment.h"
#include "compiler/lowering/Array.h"
#include "compiler/lowering/StateFields.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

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

/// Builds one function of a program, and gives it the kernel's values.
class FunctionBuilder {
public:
  /// Without a schedule, the function is for a single thread.
  FunctionBuilder(KernelOp kernel, const ScratchLayout &scratch,
                  ::tally::Alignment alignment, ModuleOp code, StringRef name,
                  ScheduleAttr schedule);

  /// Elements, or states, that each worker takes: a power of two.
  Value getSpan() { return function.getArgument(0); }
  /// Adds an argument on first use.
  Value query(Fact fact, unsigned position = 0);

  Array getArgumentArray(BlockArgument argument);
  Array getResultArray(unsigned position);
  /// One array for each field of the state records at `address`.
  Arrays getStateArrays(const StateFields &state, Value address);

  /// A scalar of the kernel. It is computed here on first use.
  Value getScalar(Value value);
  /// Computes here the scalars that a body uses, ahead of the loops.
  void prepareScalars(Region &body);
  void setScalars(ValueRange kernelValues, ValueRange values);

  Entry finish();

  CodeBuilder b;

private:
  Array getArray(Fact address, unsigned position, Type type);
  Value loadArgument(BlockArgument argument);

  KernelOp kernel;
  const ScratchLayout &scratch;
  ::tally::Alignment alignment;
  func::FuncOp function;
  Entry entry;
  IRMapping scalars;
};

/// Whether a value that `body` uses is the same for all elements.
bool isUniform(Value value, Region &body);

unsigned getLanes(ScheduleAttr schedule);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_FUNCTION_H
