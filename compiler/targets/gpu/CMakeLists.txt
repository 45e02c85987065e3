tally_mlir_library(TallyGpuTarget
  Bytes.cpp
  GpuToNVVM.cpp
  PTX.cpp
  Schedule.cpp
  TallyToGpu.cpp
  Workarounds.cpp
  LINK
  LLVMNVPTXCodeGen MLIRGPUToLLVMIRTranslation MLIRGPUToNVVMTransforms
  MLIRNVVMToLLVMIRTranslation TallyLowering)
tally_passes(TallyGpuTarget Gpu)
