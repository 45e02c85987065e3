tally_mlir_library(TallyCpuTarget
  Schedule.cpp
  TallyToCpu.cpp
  LINK TallyHost)
tally_passes(TallyCpuTarget Cpu)
