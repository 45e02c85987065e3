#ifndef TALLY_COMPILER_LOWERING_FUNCTION_H
#define TALLY_COMPILER_LOWERING_FUNCTION_H

#include "compiler/lowering/Array.h"
#include "compiler/lowering/StateFields.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tally {

/// The attribute of a program that counts its sweeps.
inline constexpr StringLiteral passesAttrName = "passes";

/// Adds a program with the kernel's signature, and an empty module of code,
/// before the kernel.
ProgramOp createProgram(KernelOp kernel);

/// Refuses a kernel that is not fused, or has a sweep with no schedule.
LogicalResult verifyFused(KernelOp kernel);

/// Builds one function of a program, and gives it the kernel's scalars. A
/// subclass knows how arguments and earlier stages' results reach it.
class FunctionBuilder {
public:
  FunctionBuilder(const FunctionBuilder &) = delete;
  FunctionBuilder &operator=(const FunctionBuilder &) = delete;
  virtual ~FunctionBuilder() = default;

  /// A scalar of the kernel. It is computed here on first use.
  Value getScalar(Value value);
  /// Computes here the scalars that a body uses, ahead of the loops.
  void prepareScalars(Region &body);
  /// Loads here every scalar argument that the kernel uses.
  void prepareArguments();
  void setScalars(ValueRange kernelValues, ValueRange values);

  /// The address of `bytes` on the stack. All who ask get the same one, so each
  /// must be done before the next begins.
  Value borrowStack(unsigned bytes);

  /// Reads everything before it writes, as a result may lie over an argument.
  void storeScalarResults();

  KernelOp getKernel() const { return kernel; }
  Block &getEntry() { return function.front(); }
  /// The rows that a lane works on at once. If there are several, every value
  /// is a vector with a slot for each, the kernel's scalars too.
  unsigned getRowSlots() const { return rowSlots; }
  /// The bits of a lane's number below this select a row.
  unsigned getFirstLaneBit() const { return firstLaneBit; }

  CodeBuilder b;

protected:
  /// The function is named after the kernel, and starts with no arguments.
  FunctionBuilder(KernelOp kernel, ProgramOp program, StringRef name);
  void finishFunction();

  KernelOp kernel;
  func::FuncOp function;
  IRMapping scalars;
  unsigned rowSlots = 1;
  unsigned firstLaneBit = 0;

private:
  virtual Value loadArgument(BlockArgument argument) = 0;
  virtual Values loadMerged(MergeOp merge) = 0;
  virtual Value getLength() = 0;
  virtual Array getScalarResult(unsigned position) = 0;

  TypedValue<MemRefType> borrowed;
};

/// Whether a value that `body` uses is the same for all elements.
bool isUniform(Value value, Region &body);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_FUNCTION_H
