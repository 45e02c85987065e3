tally_mlir_library(TallyTransforms
  ExpandChecks.cpp
  Fuse.cpp
  PinNaNs.cpp
  LINK TallyDialect MLIRPass MLIRTransforms)
tally_passes(TallyTransforms Transforms)
