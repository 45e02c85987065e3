tally_mlir_library(TallyLibrary
  Library.cpp
  Statistics.cpp
  LINK TallyBuilder)
