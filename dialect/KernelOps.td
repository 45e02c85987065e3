// What a user writes.

#ifndef TALLY_KERNELOPS_TD
#define TALLY_KERNELOPS_TD

include "dialect/Rows.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"

def Tally_ParameterAttr : AttrDef<Tally_Dialect, "Parameter"> {
  let mnemonic = "parameter";
  let summary = "An argument or a result of a kernel";
  let description = [{
    The signature of a `tally.kernel` or a `tally.program` is short for these.
  }];
  let parameters = (ins
    "::mlir::StringAttr":$name,
    "::mlir::Type":$type,
    Tally_Defaulted<"bool", "false">:$isUnsigned,
    Tally_Defaulted<"bool", "false">:$inPlace,
    OptionalParameter<"::mlir::TypedAttr">:$defaultValue,
    Tally_Defaulted<"bool", "false">:$isNonNegative);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Tally_Parameters
    : TypedArrayAttrBase<Tally_ParameterAttr, "a list of parameters">;

// The op's verifier names the terminator that is missing, which MLIR's cannot.
defvar Tally_OwnTerminatorCheck = NoTerminator;

def Tally_KernelOp : Tally_Op<"kernel", [
    IsolatedFromAbove, Tally_OwnTerminatorCheck, SingleBlock, Symbol,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "A function of one row of elements";
  let description = [{
    Arguments and results are named, and are scalars or rows (`tensor<?xT>`).
    All rows of a call have the same length, and at least one argument is a row.
    A caller may run it on many rows at once: see `#tally.rows`. A kernel needs a
    result. Names are letters, digits and underscores, and start with no digit.

    - `unsigned` marks an integer that the caller sees as unsigned. Inside,
      integers are signless, as in `arith`.
    - `nonnegative` on a float scalar argument refuses a call that passes it a
      negative value or a NaN. A value in device memory is not checked, so
      the kernel must still see to it.
    - `= value` gives a scalar argument a default.
    - `in_place` writes a result over the row argument of the same name.

    ```mlir
    tally.kernel @halve(%x: tensor<?xf32>, %found: i1 = false)
        -> (x: tensor<?xf32> in_place, found: i1) {
      %bad = tally.check nan_or_inf %x init(%found) : tensor<?xf32>
      %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
        %half = arith.constant 0.5 : f32
        %scaled = arith.mulf %v, %half : f32
        tally.yield %scaled : f32
      }
      tally.return %y, %bad : tensor<?xf32>, i1
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, Tally_Parameters:$inputs,
                       Tally_Parameters:$outputs,
                       OptionalAttr<Tally_RowsAttr>:$rows);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let extraClassDeclaration = [{
    RowsAttr getRowsOrFlat();
    /// The arguments, then the results. An `operand` is a position here.
    ::llvm::SmallVector<ParameterAttr> getParameters();
    Stepping getStepping(unsigned operand);
    /// For each mix of the rows, or for the kernel's own types if they have
    /// none: the type in which each operand is stored.
    ::llvm::SmallVector<::llvm::SmallVector<::mlir::Type>> getStorageTypes();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tally_ReturnOp : Tally_Op<"return",
    [Pure, Terminator, HasParent<"KernelOp">]> {
  let summary = "Gives the results of a kernel";
  let description = [{
    ```mlir
    tally.return %scaled, %found : tensor<?xf32>, i1
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

def Tally_YieldOp : Tally_Op<"yield",
    [Pure, Terminator, ParentOneOf<["MapOp", "ReduceOp", "SweepOp"]>]> {
  let summary = "Gives the values of an element body or a combiner";
  let description = [{
    ```mlir
    tally.yield %sum, %count : f32, i64
    ```
  }];
  let arguments = (ins Variadic<Tally_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Tally_MapOp : Tally_Op<"map",
    [Pure, Tally_OwnTerminatorCheck, SingleBlock, HasParent<"KernelOp">]> {
  let summary = "Computes rows element by element";
  let description = [{
    The body sees one element of each input, and may use the kernel's scalars.
    It yields one element of each result.

    ```mlir
    %sum = tally.map (%u = %a : tensor<?xf32>, %v = %b : tensor<?xf32>)
        -> tensor<?xf32> {
      %s = arith.addf %u, %v : f32
      tally.yield %s : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Tally_Row>:$inputs);
  let results = (outs Variadic<Tally_Row>:$outputs);
  let regions = (region SizedRegion<1>:$element);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Tally_ReduceOp : Tally_Op<"reduce",
    [Pure, Tally_OwnTerminatorCheck, SingleBlock, AttrSizedOperandSegments,
     HasParent<"KernelOp">]> {
  let summary = "Joins the elements of rows with a combiner";
  let description = [{
    Element i of all inputs forms one state, a tuple. The combiner takes the
    fields of the lower-numbered state, then those of the higher-numbered one,
    and yields the joined state. It must be associative and commutative up to
    rounding, and needs no identity. States are joined in one fixed tree.

    `init` is joined once, last, as the first operand, and is the result for no
    elements. Without `init`, the result for no elements is all zeros.

    ```mlir
    %total = tally.reduce %x init(%zero) : tensor<?xf32> {
    ^bb0(%lhs: f32, %rhs: f32):
      %s = arith.addf %lhs, %rhs : f32
      tally.yield %s : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Tally_Row>:$inputs,
                       Variadic<Tally_Scalar>:$init);
  let results = (outs Variadic<Tally_Scalar>:$state);
  let regions = (region SizedRegion<1>:$combiner);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tally_CheckKind : Tally_Enum<"CheckKind", "what a check looks for", [
  I32EnumAttrCase<"NaN", 0, "nan">,
  I32EnumAttrCase<"Inf", 1, "inf">,
  I32EnumAttrCase<"NaNOrInf", 2, "nan_or_inf">]>;

def Tally_CheckOp : Tally_Op<"check", [Pure, HasParent<"KernelOp">]> {
  let summary = "Whether any element is NaN, infinite, or either";
  let description = [{
    The kind is `nan`, `inf` or `nan_or_inf`. The result is true also if `init`
    is, so that a flag can carry over between calls.

    ```mlir
    %found = tally.check nan_or_inf %x init(%before) : tensor<?xf16>
    ```
  }];
  let arguments = (ins Tally_CheckKind:$kind, Tally_Row:$input,
                       Optional<I1>:$init);
  let results = (outs I1:$found);
  let assemblyFormat =
      "$kind $input (`init` `(` $init^ `)`)? attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def Tally_IndexOp : Tally_Op<"index", [Pure]> {
  let summary = "The number of the current element within its row, from 0";
  let description = [{
    Stands in the body of a `tally.map`.

    ```mlir
    %i = tally.index
    ```
  }];
  let results = (outs I64:$index);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Tally_MemberOp : Tally_Op<"member", [Pure]> {
  let summary = "The position in the list of the current element's tensor";
  let description = [{
    Stands in the body of a `tally.map`. It is 0 unless the row is a whole list.

    ```mlir
    %tensor = tally.member
    ```
  }];
  let results = (outs I64:$position);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Tally_MemberStartOp : Tally_Op<"member_start", [Pure]> {
  let summary = "The index of the first element of the current one's tensor";
  let description = [{
    Stands in the body of a `tally.map`. It is 0 unless the row is a whole list,
    where `tally.index` counts through all the tensors.

    ```mlir
    %start = tally.member_start
    ```
  }];
  let results = (outs I64:$index);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Tally_AsStoredOp : Tally_Op<"as_stored",
    [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "What a value reads back as, once stored in a row argument";
  let description = [{
    Stands in the body of a `tally.map`. A member of a list may be stored in a
    narrower type than the kernel's, and then this rounds to that type. Otherwise
    it gives its operand.

    ```mlir
    %rounded = tally.as_stored %scaled in "x" : f32
    ```
  }];
  let arguments = (ins Tally_Scalar:$input, StrAttr:$argument);
  let results = (outs Tally_Scalar:$result);
  let assemblyFormat = "$input `in` $argument attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    /// The position of the argument, if the kernel has one of that name.
    std::optional<unsigned> findArgument();
  }];
  let hasVerifier = 1;
}

def Tally_LengthOp : Tally_Op<"length", [Pure]> {
  let summary = "The number of elements in the row";
  let description = [{
    ```mlir
    %n = tally.length
    ```
  }];
  let results = (outs I64:$length);
  let assemblyFormat = "attr-dict";
}

#endif // TALLY_KERNELOPS_TD
