tally_mlir_library(TallyLinalg
  Axes.cpp
  Dimensions.cpp
  LinalgToTally.cpp
  Reductions.cpp
  RowWriter.cpp
  Scalars.cpp
  SpaceAttribute.cpp
  Upstream.cpp
  LINK MLIRControlFlowDialect MLIRFuncDialect MLIRLinalgDialect MLIRPass
    TallyDialect)
tally_passes(TallyLinalg Linalg)
