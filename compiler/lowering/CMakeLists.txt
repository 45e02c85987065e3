tally_mlir_library(TallyLowering
  Array.cpp
  Bodies.cpp
  Casts.cpp
  CodeBuilder.cpp
  CodeGen.cpp
  ElementaryFunctions.cpp
  ExpandArithmetic.cpp
  Float8.cpp
  FromRuntime.cpp
  Function.cpp
  Group.cpp
  GroupFunction.cpp
  LowerToLoops.cpp
  Plans.cpp
  Scheduling.cpp
  SoftFloats.cpp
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
