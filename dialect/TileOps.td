// The tile target: a plan of exchanges and compute sets, and what its codelets
// need beyond worker loops.

#ifndef TALLY_TILEOPS_TD
#define TALLY_TILEOPS_TD

include "dialect/ProgramOps.td"

def Tally_MachineAttr : AttrDef<Tally_Dialect, "Machine"> {
  let mnemonic = "ipu";
  let summary = "A machine of tiles that each see only their own memory";
  let description = [{
    `memory` is the bytes of one tile, of which code and stacks take `reserve`.

    ```mlir
    #tally.ipu<tiles = 4, workers = 6, memory = 32768, reserve = 4096>
    ```
  }];
  let parameters = (ins "unsigned":$tiles, "unsigned":$workers,
                        "unsigned":$memory, "unsigned":$reserve);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tally_Space : Tally_Enum<"Space", "a memory of a tile or of the host", [
  I32EnumAttrCase<"Tile", 0, "tile">,
  I32EnumAttrCase<"Argument", 1, "argument">,
  I32EnumAttrCase<"Result", 2, "result">,
  I32EnumAttrCase<"Constants", 3, "constants">]> {
  let genSpecializedAttr = 0;
}

def Tally_PlaceAttr : AttrDef<Tally_Dialect, "Place"> {
  let mnemonic = "place";
  let summary = "A byte of a numbered tile, argument or result";
  let description = [{
    ```mlir
    #tally.place<tile 0 + 8>
    ```
  }];
  let parameters = (ins EnumParameter<Tally_Space>:$space, "unsigned":$index,
                        "uint64_t":$offset);
  let assemblyFormat = "`<` $space $index `+` $offset `>`";
}

def Tally_Access : Tally_Enum<"Access", "how a codelet uses a field", [
  I32EnumAttrCase<"Constant", 0, "constant">,
  I32EnumAttrCase<"Input", 1, "input">,
  I32EnumAttrCase<"Output", 2, "output">,
  I32EnumAttrCase<"InOut", 3, "in_out">]> {
  let genSpecializedAttr = 0;
}

def Tally_FieldAttr : AttrDef<Tally_Dialect, "Field"> {
  let mnemonic = "field";
  let summary = "Names an argument of a codelet";
  let description = [{
    ```mlir
    #tally.field<"partials", input>
    ```
  }];
  let parameters = (ins StringRefParameter<>:$name,
                        EnumParameter<Tally_Access>:$access);
  let assemblyFormat = "`<` $name `,` $access `>`";
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral attrName = "tally.field";
    /// Marks a codelet that all workers of a tile run.
    static constexpr ::llvm::StringLiteral multiVertexAttrName =
        "tally.multi_vertex";
  }];
}

def Tally_SpansType : TypeDef<Tally_Dialect, "Spans"> {
  let mnemonic = "spans";
  let summary = "Several arrays on one tile, each aligned to 8 bytes";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

def Tally_SpanCountOp : Tally_Op<"span_count", [Pure]> {
  let summary = "How many spans there are";
  let description = [{
    ```mlir
    %count = tally.span_count %spans : !tally.spans<f32>
    ```
  }];
  let arguments = (ins Tally_SpansType:$spans);
  let results = (outs I64:$count);
  let assemblyFormat = "$spans attr-dict `:` qualified(type($spans))";
}

def Tally_SpanOp : Tally_Op<"span", [Pure]> {
  let summary = "One of the spans, and its number of elements";
  let description = [{
    ```mlir
    %x, %n = tally.span %spans[%i] : !tally.spans<f32> -> memref<?xf32>
    ```
  }];
  let arguments = (ins Tally_SpansType:$spans, I64:$position);
  let results = (outs MemRefRankOf<[AnyType], [1]>:$array, I64:$size);
  let assemblyFormat = [{
    $spans `[` $position `]` attr-dict `:` qualified(type($spans)) `->`
    type($array)
  }];
}

class Tally_ListOp<string mnemonic, string parent> : Tally_Op<mnemonic,
    [NoRegionArguments, NoTerminator, SingleBlock, HasParent<parent>]> {
  let regions = (region SizedRegion<1>:$bodyRegion);
}

def Tally_TilePlanOp : Tally_ListOp<"tile_plan", "ProgramOp"> {
  let summary = "The steps that run a kernel over a row of one length";
  let description = [{
    Says what each tile holds, then alternates exchanges and compute sets.

    ```mlir
    tally.tile_plan length 1001 rounds 1 on #tally.ipu<...> {
      tally.tile 0 holds [[0, 1001]] in 4040 bytes
      tally.exchange_step "load" {
        tally.copy 4004 bytes <argument 0 + 0> to <tile 0 + 8>
      }
      tally.compute_set "sweep" {
        tally.vertex @code::@has_nan_grains on 0 {x = #tally.place<tile 0 + 8>, ...}
      }
    }
    ```
  }];
  let arguments = (ins I64Attr:$length, I64Attr:$rounds,
                       Tally_MachineAttr:$machine, DenseI8ArrayAttr:$constants);
  let assemblyFormat = [{
    `length` $length `rounds` $rounds `on` qualified($machine)
    attr-dict-with-keyword $bodyRegion
  }];
}

def Tally_TileOp : Tally_Op<"tile", [HasParent<"TilePlanOp">]> {
  let summary = "A tile's intervals of the row in the first round, and its memory";
  let description = [{
    ```mlir
    tally.tile 0 holds [[0, 64]] in 424 bytes
    ```
  }];
  let arguments = (ins I32Attr:$tile, ArrayAttr:$intervals, I64Attr:$bytes);
  let assemblyFormat = "$tile `holds` $intervals `in` $bytes `bytes` attr-dict";
}

def Tally_ExchangeStepOp : Tally_ListOp<"exchange_step", "TilePlanOp"> {
  let summary = "Copies that happen at once, the only way for data to move";
  let arguments = (ins StrAttr:$label);
  let assemblyFormat = "$label attr-dict-with-keyword $bodyRegion";
}

def Tally_CopyOp : Tally_Op<"copy", [HasParent<"ExchangeStepOp">]> {
  let summary = "One copy of an exchange";
  let description = [{
    ```mlir
    tally.copy 128 bytes <argument 0 + 0> to <tile 0 + 8>
    ```
  }];
  let arguments = (ins I64Attr:$bytes, Tally_PlaceAttr:$from,
                       Tally_PlaceAttr:$to);
  let assemblyFormat = "$bytes `bytes` $from `to` $to attr-dict";
}

def Tally_ComputeSetOp : Tally_ListOp<"compute_set", "TilePlanOp"> {
  let summary = "Vertices that run at once";
  let arguments = (ins StrAttr:$label);
  let assemblyFormat = "$label attr-dict-with-keyword $bodyRegion";
}

def Tally_VertexOp : Tally_Op<"vertex", [
    HasParent<"ComputeSetOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A codelet on a tile, with a value for each of its fields";
  let description = [{
    ```mlir
    tally.vertex @code::@sum_merge on 0 {partials = #tally.place<tile 0 + 8>}
    ```
  }];
  let arguments = (ins SymbolRefAttr:$codelet, I32Attr:$tile,
                       DictionaryAttr:$fields);
  let assemblyFormat = "$codelet `on` $tile $fields attr-dict";
}

#endif // TALLY_TILEOPS_TD
