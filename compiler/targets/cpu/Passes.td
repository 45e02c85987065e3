include "compiler/lowering/Options.td"

def CpuSchedule : Pass<"tally-cpu-schedule", "::mlir::ModuleOp"> {
  let summary = "Schedule sweeps and merges for the host's vector unit";
  let description = [{
    A group is a task for the thread pool, with one worker of one lane. A
    schedule that is already there is kept, and checked.
  }];
  let options = [
    Option<"vectorBytes", "vector-bytes", "unsigned", "0",
           "Bytes in a vector register; 0 for the host's">,
    Option<"memoryOf", "memory-of", "std::string", "",
           "The processor, by LLVM's name, whose streams and prefetches to "
           "take; by default the host">,
    AlignmentOption, ScheduleOption
  ];
}

def ConvertTallyToCpu : Pass<"convert-tally-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Turn worker loops into functions that a thread pool can call";
  let description = [{
    Each function takes the address of its arguments, and its group's number.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}
