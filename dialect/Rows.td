// How a caller finds the rows that a kernel runs on.

#ifndef TALLY_ROWS_TD
#define TALLY_ROWS_TD

include "dialect/Dialect.td"

def Tally_RowKind : Tally_Enum<"RowKind", "a way to find rows", [
  I32EnumAttrCase<"Grid", 0, "grid">,
  I32EnumAttrCase<"Segments", 1, "segments">,
  I32EnumAttrCase<"Each", 2, "each">,
  I32EnumAttrCase<"List", 3, "list">]> {
  let genSpecializedAttr = 0;
}

def Tally_Stepping : Tally_Enum<"Stepping", "which elements lie side by side", [
  I32EnumAttrCase<"Dense", 0, "dense">,
  I32EnumAttrCase<"Across", 1, "across">,
  I32EnumAttrCase<"Strided", 2, "strided">]> {
  let genSpecializedAttr = 0;
}

def Tally_SteppingsParameter
    : OptionalArrayRefParameter<"::mlir::tally::Stepping"> {
  let parser = "::mlir::tally::parseSteppings($_parser)";
  let printer = "::mlir::tally::printSteppings($_printer, $_self)";
}

def Tally_RowsAttr : AttrDef<Tally_Dialect, "Rows"> {
  let mnemonic = "rows";
  let summary = "The kind of call that a kernel is compiled for";
  let description = [{
    A kernel is written for one row. As its attribute `rows`, this says how the
    rows of a call are found. Without it, a call is one dense row.

    - `grid`: rows of one length, found by strides. `rowRank` dimensions count
      the rows, and `elementRank` the elements of a row, up to 64 each.
    - `segments`: rows found by offsets into one long row. `offsets` is their
      32- or 64-bit integer type, and `rowRank` is 1.
    - `each`: the members of a list. `rowRank` is 1.
    - `list`: the same, but their states are joined into one, and `rowRank` is 0.

    `steppings` says of each argument, then each result, whether its neighbours
    in memory lie along a row (`dense`), along the rows (`across`) or neither
    (`strided`). By default tensors are dense.

    `mixes` lists the types that members of a list may be stored in: for each
    mix, one for each tensor argument and result. A load widens to the kernel's
    type, and a store narrows.

    The rest are rough sizes of a grid, which select a strategy: a row has at
    most 2^`lengthBits` elements, there are about 2^`rowBits` rows or fewer, and
    their innermost dimension has at least 2^`columnBits`. With `moreColumns`, it
    has at least half as many again.

    ```mlir
    #tally.rows<kind = grid, rowRank = 1, steppings = [across, strided, across]>
    #tally.rows<kind = list, mixes = [[f16], [f32]]>
    ```
  }];
  let parameters = (ins
    EnumParameter<Tally_RowKind>:$kind,
    Tally_Defaulted<"unsigned", "0">:$rowRank,
    Tally_Defaulted<"unsigned", "1">:$elementRank,
    Tally_SteppingsParameter:$steppings,
    OptionalParameter<"::mlir::IntegerType">:$offsets,
    OptionalParameter<"::mlir::ArrayAttr">:$mixes,
    Tally_Defaulted<"unsigned", "63">:$lengthBits,
    Tally_Defaulted<"unsigned", "0">:$rowBits,
    Tally_Defaulted<"unsigned", "0">:$columnBits,
    Tally_Defaulted<"bool", "false">:$moreColumns);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Whether rows differ in length.
    bool isRagged() const { return getKind() != RowKind::Grid; }
    bool isList() const {
      return getKind() == RowKind::Each || getKind() == RowKind::List;
    }
    /// Whether the call is one row, whose tensors are dense.
    bool isFlat() const {
      return !isRagged() && getRowRank() == 0 && getElementRank() == 1 &&
             getSteppings().empty();
    }
  }];
}

#endif // TALLY_ROWS_TD
