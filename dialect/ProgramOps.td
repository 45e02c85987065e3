// The level of worker loops: code that no longer knows of rows, and the plans
// that launch it.

#ifndef TALLY_PROGRAMOPS_TD
#define TALLY_PROGRAMOPS_TD

include "dialect/KernelOps.td"

def Tally_ProgramOp : Tally_Op<"program", [
    IsolatedFromAbove, NoRegionArguments, NoTerminator, SingleBlock, Symbol,
    SymbolTable]> {
  let summary = "A lowered kernel: its plans, and a module `@code` of functions";
  let description = [{
    Each function takes only 64-bit words. `stateBytes` is the size of a state
    that leaves the device, or 0 if the kernel cannot run piece by piece.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, Tally_Parameters:$inputs,
                       Tally_Parameters:$outputs, I32Attr:$stateBytes);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $sym_name custom<Signature>($inputs, $outputs) attr-dict-with-keyword
    $bodyRegion
  }];
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral codeName = "code";
    /// The module of functions.
    ::mlir::Operation *getCode();
  }];
  let hasRegionVerifier = 1;
}

def Tally_PlanKind : Tally_Enum<"PlanKind", "what a plan does", [
  I32EnumAttrCase<"Whole", 0, "whole">,
  I32EnumAttrCase<"Subtree", 1, "subtree">,
  I32EnumAttrCase<"Merge", 2, "merge">,
  I32EnumAttrCase<"Finish", 3, "finish">]>;

def Tally_PlanOp : Tally_Op<"plan", [
    IsolatedFromAbove, NoRegionArguments, SingleBlock, HasParent<"ProgramOp">]> {
  let summary = "Launches, and the integer expressions that size them";
  let description = [{
    ```mlir
    tally.plan whole {
      %count = tally.query count
      %x = tally.query argument_address 0
      ...
      tally.launch @code::@sweep(%count, %x) groups %groups threads 256
      tally.require guard %misaligned scratch %bytes
    }
    ```
  }];
  let arguments = (ins Tally_PlanKind:$kind);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$kind attr-dict-with-keyword $bodyRegion";
}

def Tally_Fact : Tally_Enum<"Fact", "a fact of a call", [
  I32EnumAttrCase<"Count", 0, "count">,
  I32EnumAttrCase<"First", 1, "first">,
  I32EnumAttrCase<"Length", 2, "length">,
  I32EnumAttrCase<"Scratch", 3, "scratch">,
  I32EnumAttrCase<"StatesIn", 4, "states_in">,
  I32EnumAttrCase<"StateCount", 5, "state_count">,
  I32EnumAttrCase<"StateOut", 6, "state_out">,
  I32EnumAttrCase<"Rows", 7, "rows">,
  I32EnumAttrCase<"Offsets", 8, "offsets">,
  I32EnumAttrCase<"Table", 9, "table">,
  I32EnumAttrCase<"Status", 10, "status">,
  I32EnumAttrCase<"ArgumentAddress", 11, "argument_address">,
  I32EnumAttrCase<"ArgumentBits", 12, "argument_bits">,
  I32EnumAttrCase<"ResultAddress", 13, "result_address">,
  I32EnumAttrCase<"Extent", 14, "extent">,
  I32EnumAttrCase<"Stride", 15, "stride">]>;

def Tally_QueryOp : Tally_Op<"query", [Pure, HasParent<"PlanOp">]> {
  let summary = "A fact of the call, which the runtime supplies";
  let description = [{
    `runtime/Executable.h` defines each fact. Those from `argument_address` on
    take a position.

    ```mlir
    %count = tally.query count
    %x = tally.query argument_address 0
    ```
  }];
  let arguments = (ins Tally_Fact:$fact, OptionalAttr<I32Attr>:$position);
  let results = (outs I64:$result);
  let assemblyFormat = "$fact ($position^)? attr-dict";
}

def Tally_CeilPowerOfTwoOp : Tally_Op<"ceil_power_of_two",
    [Pure, HasParent<"PlanOp">]> {
  let summary = "The least power of two that is at least the operand";
  let description = [{
    ```mlir
    %span = tally.ceil_power_of_two %share
    ```
  }];
  let arguments = (ins I64:$input);
  let results = (outs I64:$result);
  let assemblyFormat = "$input attr-dict";
}

def Tally_RelayMemoryOp : Tally_Op<"relay_memory",
    [Pure, HasParent<"PlanOp">]> {
  let summary = "The address of so many bytes that are zero between launches";
  let description = [{
    Groups pass their states through it. All of a plan's have the same address.

    ```mlir
    %cells = tally.relay_memory %bytes
    ```
  }];
  let arguments = (ins I64:$bytes);
  let results = (outs I64:$address);
  let assemblyFormat = "$bytes attr-dict";
}

def Tally_LaunchOp : Tally_Op<"launch", [
    HasParent<"PlanOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a function once for each group, after earlier launches";
  let description = [{
    ```mlir
    tally.launch @code::@sweep(%count, %x) groups %groups threads 256
    ```
  }];
  let arguments = (ins SymbolRefAttr:$function, Variadic<I64>:$arguments,
                       I64:$groups, I32Attr:$threads);
  let assemblyFormat = [{
    $function `(` $arguments `)` `groups` $groups `threads` $threads attr-dict
  }];
}

def Tally_RequireOp : Tally_Op<"require", [Terminator, HasParent<"PlanOp">]> {
  let summary = "Ends a plan: a guard that must be zero, and bytes of scratch";
  let description = [{
    ```mlir
    tally.require guard %misaligned scratch %bytes
    ```
  }];
  let arguments = (ins I64:$guard, I64:$scratchBytes);
  let assemblyFormat = "`guard` $guard `scratch` $scratchBytes attr-dict";
}

def Tally_Unit : Tally_Enum<"Unit", "a level of the machine", [
  I32EnumAttrCase<"Group", 0, "group">,
  I32EnumAttrCase<"Worker", 1, "worker">,
  I32EnumAttrCase<"Lane", 2, "lane">]>;

def Tally_IdOp : Tally_Op<"id", [Pure]> {
  let summary = "Which group, worker of the group or lane of the worker this is";
  let description = [{
    ```mlir
    %lane = tally.id lane
    ```
  }];
  let arguments = (ins Tally_Unit:$unit);
  let results = (outs I64:$result);
  let assemblyFormat = "$unit attr-dict";
}

def Tally_ViewOp : Tally_Op<"view", [Pure]> {
  let summary = "The array in device memory that starts at an address";
  let description = [{
    ```mlir
    %x = tally.view %address : memref<?xf16>
    ```
  }];
  let arguments = (ins I64:$address);
  let results = (outs MemRefRankOf<[AnyType], [1]>:$result);
  let assemblyFormat = "$address attr-dict `:` type($result)";
}

def Tally_SharedOp : Tally_Op<"shared"> {
  let summary = "An array that the workers of a group share while it runs";
  let description = [{
    ```mlir
    %states = tally.shared : memref<8xf32>
    ```
  }];
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Tally_VoteOp : Tally_Op<"vote"> {
  let summary = "A mask with the bit of each lane whose flag is set";
  let description = [{
    All lanes of the worker, at most 32, must arrive.

    ```mlir
    %mask = tally.vote %fits
    ```
  }];
  let arguments = (ins I1:$flag);
  let results = (outs I32:$mask);
  let assemblyFormat = "$flag attr-dict";
}

def Tally_ReadLaneOp : Tally_Op<"read_lane",
    [AllTypesMatch<["value", "result"]>]> {
  let summary = "The value that another lane has";
  let description = [{
    All lanes of the worker, at most 32, must arrive.

    ```mlir
    %first = tally.read_lane %mine from %lane : f32
    ```
  }];
  let arguments = (ins Tally_Scalar:$value, I32:$lane);
  let results = (outs Tally_Scalar:$result);
  let assemblyFormat = "$value `from` $lane attr-dict `:` type($value)";
}

def Tally_BarrierOp : Tally_Op<"barrier"> {
  let summary = "Waits for all workers of the group and their shared stores";
  let description = [{
    ```mlir
    tally.barrier
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tally_AtomicStoreOp : Tally_Op<"atomic_store"> {
  let summary = "Stores an integer whole, for other groups to see while they run";
  let description = [{
    It is not ordered with accesses to other addresses.

    ```mlir
    tally.atomic_store %cell to %address : i64
    ```
  }];
  let arguments = (ins AnyTypeOf<[I8, I16, I32, I64]>:$value, I64:$address);
  let assemblyFormat = "$value `to` $address attr-dict `:` type($value)";
}

def Tally_AtomicLoadOp : Tally_Op<"atomic_load"> {
  let summary = "Loads an integer whole, which another group may be storing";
  let description = [{
    ```mlir
    %cell = tally.atomic_load %address : i64
    ```
  }];
  let arguments = (ins I64:$address);
  let results = (outs AnyTypeOf<[I8, I16, I32, I64]>:$value);
  let assemblyFormat = "$address attr-dict `:` type($value)";
}

def Tally_ExchangeOp : Tally_Op<"exchange",
    [AllTypesMatch<["value", "result"]>]> {
  let summary = "Swaps a value with the lane whose number differs in one bit";
  let description = [{
    All lanes of the worker must arrive. Past the 32nd lane, all workers of the
    group must.

    ```mlir
    %theirs = tally.exchange %mine across 3 : f32
    ```
  }];
  let arguments = (ins Tally_Scalar:$value, I32Attr:$laneBit);
  let results = (outs Tally_Scalar:$result);
  let assemblyFormat = "$value `across` $laneBit attr-dict `:` type($value)";
}

#endif // TALLY_PROGRAMOPS_TD
