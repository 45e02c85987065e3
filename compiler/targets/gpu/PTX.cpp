#include "compiler/targets/gpu/PTX.h"
#include "compiler/lowering/GroupFunction.h"
#include "compiler/targets/gpu/Bytes.h"
#include "compiler/targets/gpu/Pairs.h"
#include "compiler/targets/gpu/Workarounds.h"

#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tally;

/// Each architecture with the first PTX version that has it, so that the oldest
/// driver for a GPU accepts our code.
static constexpr std::pair<unsigned, unsigned> ptxVersions[] = {
    {75, 63}, {80, 70}, {86, 71}, {89, 78}, {90, 78}, {100, 86}, {120, 87}};

/// These take a sixth of a compile, and the driver does their work again.
static constexpr StringLiteral redundantPasses[] = {
    "Canonicalize Freeze Instructions in Loops",
    "Loop Strength Reduction",
    "Speculatively execute instructions",
    "consthoist",
    "early-cse",
    "nary-reassociate",
    "slsr"};

std::optional<unsigned> mlir::tally::parseArchitecture(StringRef name) {
  unsigned number = 0;
  if (!name.consume_front("sm_") || name.getAsInteger(10, number) ||
      number < ptxVersions[0].first)
    return std::nullopt;
  return number;
}

/// The schedule has unrolled what is worth it. More only takes the driver time.
static void keepLoopsRolled(llvm::Function &function) {
  llvm::LLVMContext &context = function.getContext();
  llvm::Metadata *disable = llvm::MDNode::get(
      context, llvm::MDString::get(context, "llvm.loop.unroll.disable"));
  llvm::MDNode *loop = llvm::MDNode::getDistinct(context, {nullptr, disable});
  loop->replaceOperandWith(0, loop);
  for (llvm::BasicBlock &block : function)
    block.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, loop);
}

/// The next launch then takes its place on the GPU while this one runs. It may
/// prefetch meanwhile, as all writes pass through the cache that this fills.
///
/// But its blocks would settle unevenly between those of a brief launch, and
/// stay so. There it waits for them to end.
static void overlapWithOtherLaunches(llvm::Function &function, bool isBrief) {
  llvm::IRBuilder<> b(
      &*llvm::find_if(function.getEntryBlock(), [](llvm::Instruction &op) {
        return op.isTerminator() || isa<llvm::LoadInst, llvm::StoreInst>(op);
      }));
  b.CreateIntrinsic(llvm::Intrinsic::nvvm_griddepcontrol_wait, {});
  if (!isBrief)
    b.CreateIntrinsic(llvm::Intrinsic::nvvm_griddepcontrol_launch_dependents,
                      {});
}

FailureOr<std::string> mlir::tally::generatePTX(ProgramOp program,
                                                unsigned architecture,
                                                CodeFormat format) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  registerGPUDialectTranslation(*program.getContext());
  registerNVVMDialectTranslation(*program.getContext());

  auto [chip, version] =
      *llvm::find_if(llvm::reverse(ptxVersions),
                     [&](auto known) { return known.first <= architecture; });
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine("nvptx64-nvidia-cuda", "sm_" + std::to_string(chip),
                          "+ptx" + std::to_string(version));
  auto prepare = [&](llvm::Function &function) {
    hideFloatBits(function);
    if (chip >= firstWithFloat8)
      widenFloat8Natively(function);
    takeBytesFromWords(function);
  };
  auto finish = [&](llvm::Function &function) {
    if (chip >= firstThatRanksPairs)
      rankInPairs(function);
    if (chip >= firstThatComparesPairs)
      countInPairs(function);
    widenHighBF16ByMask(function);
    if (chip >= firstThatNarrowsPairs)
      narrowInPairs(function);
    avoidPtxasFaults(function);
    keepLoopsRolled(function);
    if (architecture >= firstWithDependentLaunches)
      overlapWithOtherLaunches(
          function,
          SymbolTable::lookupSymbolIn(program.getCode(), function.getName())
              ->hasAttr(briefAttrName));
  };
  return generateCode(program, *machine, format,
                      {prepare, finish, redundantPasses});
}
