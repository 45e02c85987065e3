#include "compiler/lowering/CodeGen.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace mlir;
using namespace mlir::tally;

std::unique_ptr<llvm::TargetMachine>
mlir::tally::createTargetMachine(StringRef triple, StringRef cpu,
                                 StringRef features) {
  llvm::Triple parsed(triple);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(parsed, error);
  assert(target && "the target was not initialised");
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      parsed, cpu, features, options, llvm::Reloc::PIC_));
}

/// The schedule has already unrolled and vectorised, so only clean-up is left.
static void optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     TargetHooks hooks) {
  llvm::FunctionAnalysisManager functions;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerFunctionAnalyses(functions);
  builder.registerModuleAnalyses(modules);
  functions.registerPass(
      [&] { return llvm::ModuleAnalysisManagerFunctionProxy(modules); });

  llvm::FunctionPassManager passes;
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::InstCombinePass());
  passes.addPass(llvm::SimplifyCFGPass());
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (hooks.beforeOptimizing)
      hooks.beforeOptimizing(function);
    passes.run(function, functions);
    if (hooks.afterOptimizing)
      hooks.afterOptimizing(function);
  }
}

namespace {
struct SkipPasses : llvm::OptPassGate {
  explicit SkipPasses(ArrayRef<StringLiteral> names) : names(names) {}

  bool isEnabled() const override { return !names.empty(); }
  bool shouldRunPass(StringRef name, StringRef) const override {
    return !llvm::is_contained(names, name);
  }

  ArrayRef<StringLiteral> names;
};
} // namespace

FailureOr<std::string> mlir::tally::generateCode(ProgramOp program,
                                                 llvm::TargetMachine &machine,
                                                 CodeFormat format,
                                                 TargetHooks hooks) {
  registerBuiltinDialectTranslation(*program.getContext());
  registerLLVMDialectTranslation(*program.getContext());
  SkipPasses gate(hooks.skippedPasses);
  llvm::LLVMContext context;
  context.setOptPassGate(gate);
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(program.getCode(), context, program.getSymName(),
                              /*disableVerification=*/true);
  if (!module)
    return failure();
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  optimize(*module, machine, hooks);

  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  if (format == CodeFormat::LlvmIR) {
    stream << *module;
    return std::string(code);
  }
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                  format == CodeFormat::Object
                                      ? llvm::CodeGenFileType::ObjectFile
                                      : llvm::CodeGenFileType::AssemblyFile))
    return program.emitOpError("cannot be emitted in this format for ")
           << machine.getTargetTriple().str();
  passes.run(*module);
  return std::string(code);
}
