tally_mlir_library(TallyPoplar
  Arithmetic.cpp
  Body.cpp
  Helpers.cpp
  Poplar.cpp
  Scalarize.cpp
  Syntax.cpp
  LINK TallyLowering)
