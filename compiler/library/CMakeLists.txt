tally_mlir_library(TallyLibrary
  Library.cpp
  Reductions.cpp
  Statistics.cpp
  LINK TallyBuilder)
