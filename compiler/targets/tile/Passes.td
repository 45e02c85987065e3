include "mlir/Pass/PassBase.td"

def TileSchedule : Pass<"tally-tile-schedule", "::mlir::ModuleOp"> {
  let summary = "Schedule sweeps and merges for a tile's workers";
  let description = [{
    A step is one 8-byte grain or, where the order of joins matters, one leaf
    that is read in grains. Refuses the types that a tile machine lacks.
  }];
}

def LowerToTiles : Pass<"tally-lower-to-tiles", "::mlir::ModuleOp"> {
  let summary = "Turn each scheduled kernel into codelets and a tile plan";
  let options = [
    Option<"machine", "machine", "std::string", [{"ipu-mk2"}],
           "ipu-mk1, ipu-mk2, or ipu<tiles = T, workers = W, memory = M, "
           "reserve = R>">,
    Option<"length", "length", "uint64_t", "4096", "Elements in the row">,
    Option<"mapping", "mapping", "std::string", [{""}],
           "Each tile's intervals of the row: [[[0, 8], [16, 24]], [[8, 16]]]">
  ];
  let dependentDialects = [
    "::mlir::func::FuncDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

def ConvertCodeletsToHost : Pass<"convert-codelets-to-host", "::mlir::ModuleOp"> {
  let summary = "Turn codelets into functions that the simulator can call";
  let description = [{
    Each function takes the address of its fields' words, the worker's number,
    and a context and a hook for checking accesses.
  }];
  let options = [
    Option<"checking", "checking", "bool", "false",
           "Send every access to a tile's memory through the hook">
  ];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}
