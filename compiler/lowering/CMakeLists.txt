tally_mlir_library(TallyLowering
  Array.cpp
  Bodies.cpp
  Casts.cpp
  CodeBuilder.cpp
  CodeGen.cpp
  Element.cpp
  ElementaryFunctions.cpp
  ExpandArithmetic.cpp
  Float8.cpp
  FromRuntime.cpp
  Function.cpp
  GroupFunction.cpp
  Joins.cpp
  LowerGrid.cpp
  LowerRagged.cpp
  LowerToLoops.cpp
  Operands.cpp
  Peeling.cpp
  Plans.cpp
  Ranking.cpp
  Relay.cpp
  Scheduling.cpp
  Screening.cpp
  SoftFloats.cpp
  Stages.cpp
  StateFields.cpp
  Step.cpp
  StepAccess.cpp
  Streams.cpp
  SubtreeStack.cpp
  Team.cpp
  ToExecutable.cpp
  ToLLVM.cpp
  TripBuffer.cpp
  Unravelling.cpp
  VerifySchedules.cpp
  Windows.cpp
  Witness.cpp
  LINK
  MLIRArithToLLVM MLIRAsmParser MLIRBuiltinToLLVMIRTranslation
  MLIRControlFlowToLLVM MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM
  MLIRMemRefToLLVM MLIRSCFToControlFlow MLIRTargetLLVMIRExport MLIRVectorToLLVM
  TallyDialect)
tally_passes(TallyLowering Lowering)
