tally_mlir_library(TallyPipelines
  Pipelines.cpp
  LINK TallyCpuTarget TallyGpuTarget TallyTileTarget TallyTransforms)
