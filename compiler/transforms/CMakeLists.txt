tally_mlir_library(TallyTransforms
  ExpandChecks.cpp
  Fuse.cpp
  KernelBody.cpp
  NumberFields.cpp
  PinNaNs.cpp
  Split.cpp
  LINK TallyDialect MLIRPass MLIRTransforms)
tally_passes(TallyTransforms Transforms)
