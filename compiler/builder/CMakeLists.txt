tally_mlir_library(TallyBuilder
  Expr.cpp
  KernelBuilder.cpp
  LINK TallyLowering)
