#ifndef TALLY_COMPILER_JIT_SESSION_H
#define TALLY_COMPILER_JIT_SESSION_H

#include "compiler/jit/Kernel.h"
#include "compiler/lowering/CodeGen.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

#include <cfenv>

namespace tally {

/// Resets the thread's rounding and flush modes while it lives, since parsing
/// and folding constants use the host's arithmetic.
class DefaultFloatModes {
public:
  DefaultFloatModes() {
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatModes(const DefaultFloatModes &) = delete;
  DefaultFloatModes &operator=(const DefaultFloatModes &) = delete;
  ~DefaultFloatModes() { std::fesetenv(&callers); }

private:
  std::fenv_t callers{};
};

/// A context for one job, whose diagnostics become an Error.
class Session {
public:
  Session();

  /// Parses the text and drops all but the named kernel, or the only one.
  /// A function of linalg ops counts as one, and is converted.
  mlir::tally::KernelOp parse(const std::string &text,
                              const std::string &fileName,
                              const std::string &name);

  /// Throws what was diagnosed, if `result` is a failure.
  void check(mlir::LogicalResult result) const;

  template <typename T>
  T take(mlir::FailureOr<T> result) const {
    check(result);
    return std::move(*result);
  }

  /// Runs the passes that `add` adds.
  void run(llvm::function_ref<void(mlir::OpPassManager &)> add);

  mlir::ModuleOp getModule() { return *module; }

  /// Whether the kernel that `parse` gave was a function in the text.
  bool hasConverted() const { return wasConverted; }

private:
  DefaultFloatModes floatModes;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  llvm::SourceMgr sources;
  std::string messages;
  llvm::raw_string_ostream stream{messages};
  mlir::SourceMgrDiagnosticHandler handler{sources, &context, stream};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  bool wasConverted = false;
};

std::string print(mlir::Operation *op);

/// For Llvm and Assembly.
inline mlir::tally::CodeFormat toCodeFormat(Format format) {
  return format == Format::Llvm ? mlir::tally::CodeFormat::LlvmIR
                                : mlir::tally::CodeFormat::Assembly;
}

} // namespace tally

#endif // TALLY_COMPILER_JIT_SESSION_H
