tally_mlir_library(TallyGpuTarget
  Bytes.cpp
  Columns.cpp
  GpuToNVVM.cpp
  OneRow.cpp
  PTX.cpp
  Pairs.cpp
  Schedule.cpp
  Strategy.cpp
  TallyToGpu.cpp
  Workarounds.cpp
  LINK
  LLVMNVPTXCodeGen MLIRGPUToLLVMIRTranslation MLIRGPUToNVVMTransforms
  MLIRNVVMToLLVMIRTranslation TallyLowering)
tally_passes(TallyGpuTarget Gpu)
