// Arithmetic for which `arith` leaves some inputs undefined, or lets folding
// change a value. Worker loops also apply these ops to vectors.

#ifndef TALLY_SCALAROPS_TD
#define TALLY_SCALAROPS_TD

include "dialect/Dialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

class Tally_OrVector<Type scalar> : TypeConstraint<
    Or<[scalar.predicate, FixedVectorOfNonZeroRankOf<[scalar]>.predicate]>,
    scalar.summary>;

def Tally_CastOp : Tally_Op<"cast", [Pure, SameOperandsAndResultShape]> {
  let summary = "Converts between any two element types, rounding once";
  let description = [{
    - To a float: rounds to nearest even, once.
    - Float to integer: rounds toward zero and saturates; NaN gives 0.
    - Integer to integer: extends or wraps.
    - To `i1`: whether the value differs from zero; NaN gives true.
    - From `i1`: 0 or 1.

    `unsigned` says how to read the integer operand or, if the operand is a
    float, the integer result.

    With `saturate`, which is for a result that is a float, a value past the
    greatest finite one becomes that, with its sign. So does an infinity.
    Without it they give infinity, or NaN in `f8E4M3FN`.

    ```mlir
    %a = tally.cast %half : f16 to f32
    %b = tally.cast unsigned %byte : i8 to f32
    ```
  }];
  let arguments = (ins Tally_OrVector<Tally_Scalar>:$input,
                       UnitAttr:$isUnsigned, UnitAttr:$saturate);
  let results = (outs Tally_OrVector<Tally_Scalar>:$result);
  let assemblyFormat = [{
    (`unsigned` $isUnsigned^)? (`saturate` $saturate^)? $input attr-dict `:`
    type($input) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Tally_CanonicalNaNOp : Tally_Op<"canonical_nan",
    [Pure, SameOperandsAndResultType]> {
  let summary = "Replaces any NaN with the positive quiet one";
  let description = [{
    Machines differ in the NaN that they compute. The compiler puts this op
    wherever the program could tell.

    ```mlir
    %same = tally.canonical_nan %quotient : f32
    ```
  }];
  let arguments = (ins Tally_OrVector<AnyFloat>:$input);
  let results = (outs Tally_OrVector<AnyFloat>:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

class Tally_BinaryOp<string mnemonic>
    : Tally_Op<mnemonic, [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Tally_OrVector<Tally_Integer>:$lhs,
                       Tally_OrVector<Tally_Integer>:$rhs,
                       UnitAttr:$isUnsigned);
  let results = (outs Tally_OrVector<Tally_Integer>:$result);
  let assemblyFormat =
      "(`unsigned` $isUnsigned^)? $lhs `,` $rhs attr-dict `:` type($result)";
}

def Tally_DivOp : Tally_BinaryOp<"div"> {
  let summary = "Integer division toward zero that never traps";
  let description = [{
    x / 0 is -1 (all ones), and the least signed value / -1 is itself.

    ```mlir
    %q = tally.div unsigned %a, %b : i32
    ```
  }];
}

def Tally_RemOp : Tally_BinaryOp<"rem"> {
  let summary = "The remainder of `tally.div`";
  let description = [{
    x % 0 is x, and the least signed value % -1 is 0.

    ```mlir
    %r = tally.rem %a, %b : i32
    ```
  }];
}

def Tally_ShlOp : Tally_BinaryOp<"shl"> {
  let summary = "Left shift by any amount";
  let description = [{
    The amount is read as unsigned, and the width or more gives 0. `unsigned`
    makes no difference.

    ```mlir
    %r = tally.shl %a, %amount : i32
    ```
  }];
}

def Tally_ShrOp : Tally_BinaryOp<"shr"> {
  let summary = "Right shift by any amount";
  let description = [{
    Fills with the sign bit, or with zeros if `unsigned`. The amount is read as
    unsigned, and the width or more leaves only the fill.

    ```mlir
    %r = tally.shr unsigned %a, %amount : i32
    ```
  }];
}

#endif // TALLY_SCALAROPS_TD
