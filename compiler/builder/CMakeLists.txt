tally_mlir_library(TallyBuilder
  Emit.cpp
  Expr.cpp
  Graph.cpp
  KernelBuilder.cpp
  Reduce.cpp
  LINK TallyLowering)
