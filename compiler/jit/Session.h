#ifndef TALLY_COMPILER_JIT_SESSION_H
#define TALLY_COMPILER_JIT_SESSION_H

#include "dialect/Dialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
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
  mlir::tally::KernelOp parse(const std::string &text,
                              const std::string &fileName,
                              const std::string &name);

  /// Throws what was diagnosed, if `result` is a failure.
  void check(mlir::LogicalResult result) const;

  mlir::ModuleOp getModule() { return *module; }

private:
  DefaultFloatModes floatModes;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  llvm::SourceMgr sources;
  std::string messages;
  llvm::raw_string_ostream stream{messages};
  mlir::SourceMgrDiagnosticHandler handler{sources, &context, stream};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace tally

#endif // TALLY_COMPILER_JIT_SESSION_H
