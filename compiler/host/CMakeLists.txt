tally_mlir_library(TallyHost
  HostCode.cpp
  HostToLLVM.cpp
  Processor.cpp
  LINK LLVMX86CodeGen MLIRFuncToLLVM TallyLowering)
tally_passes(TallyHost Host)
