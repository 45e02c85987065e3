tally_mlir_library(TallyLowering
  Array.cpp
  Bodies.cpp
  Casts.cpp
  CodeBuilder.cpp
  CodeGen.cpp
  ExpandArithmetic.cpp
  Function.cpp
  Group.cpp
  GroupFunction.cpp
  LowerToLoops.cpp
  Plans.cpp
  Scheduling.cpp
  SoftBF16.cpp
  StateFields.cpp
  Step.cpp
  ToExecutable.cpp
  ToLLVM.cpp
  LINK
  MLIRArithToLLVM MLIRAsmParser MLIRBuiltinToLLVMIRTranslation
  MLIRControlFlowToLLVM MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM
  MLIRMemRefToLLVM MLIRSCFToControlFlow MLIRTargetLLVMIRExport MLIRVectorToLLVM
  TallyDialect)
tally_passes(TallyLowering Lowering)
