#ifndef TALLY_COMPILER_LOWERING_CODEGEN_H
#define TALLY_COMPILER_LOWERING_CODEGEN_H

#include "dialect/Dialect.h"

#include <memory>
#include <string>

namespace llvm {
class Function;
class TargetMachine;
} // namespace llvm

namespace mlir::tally {

enum class CodeFormat : uint8_t { LlvmIR, Assembly, Object };

/// A machine that never fuses a multiply and an add by itself. Its LLVM target
/// must be initialised.
std::unique_ptr<llvm::TargetMachine>
createTargetMachine(StringRef triple, StringRef cpu, StringRef features);

/// A target's own changes to what LLVM does.
struct TargetHooks {
  function_ref<void(llvm::Function &)> beforeOptimizing = nullptr;
  function_ref<void(llvm::Function &)> afterOptimizing = nullptr;
  /// Optional passes of the back end, by the names that -opt-bisect-limit
  /// prints.
  ArrayRef<StringLiteral> skippedPasses = {};
};

/// Takes a program's code from the llvm dialect through LLVM. The context needs
/// the translations of any other dialect in the code.
FailureOr<std::string> generateCode(ProgramOp program,
                                    llvm::TargetMachine &machine,
                                    CodeFormat format, TargetHooks hooks = {});

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_CODEGEN_H
