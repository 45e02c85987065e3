tally_mlir_library(TallyTestIR
  Census.cpp
  SmallerKernels.cpp
  LINK MLIRAsmParser MLIRParser TallyDialect)
