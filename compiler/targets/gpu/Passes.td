include "compiler/lowering/Options.td"

def GpuSchedule : Pass<"tally-gpu-schedule", "::mlir::ModuleOp"> {
  let summary = "Schedule sweeps and merges for an NVIDIA GPU";
  let description = [{
    A group is a block, a worker a warp, and a lane a thread. A schedule that is
    already there is kept, and checked.
  }];
  let options = [AlignmentOption, ScheduleOption];
}

def ConvertTallyToGpu : Pass<"convert-tally-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Turn worker loops into kernels of the gpu dialect";
  let dependentDialects = ["::mlir::gpu::GPUDialect"];
}

def GpuToNVVM : Pass<"tally-gpu-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Convert a program's gpu.module to the nvvm and llvm dialects";
  let description = [{
    Unlike `--convert-gpu-to-nvvm`, never calls libdevice and never folds.
  }];
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect"
  ];
}
