tally_mlir_library(TallyTileTarget
  CodeletBuilder.cpp
  Codelets.cpp
  CodeletsToHost.cpp
  LowerToTiles.cpp
  Mapping.cpp
  Merger.cpp
  PlanOp.cpp
  PlanWriter.cpp
  Planner.cpp
  Round.cpp
  Schedule.cpp
  Sequencer.cpp
  LINK MLIRTransforms TallyLowering)
tally_passes(TallyTileTarget Tile)
