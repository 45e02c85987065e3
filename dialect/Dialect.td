#ifndef TALLY_DIALECT_TD
#define TALLY_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tally_Dialect : Dialect {
  let name = "tally";
  let cppNamespace = "::mlir::tally";
  let summary = "Maps, reductions and NaN/Inf checks that read memory once";
  let description = [{
    A `tally.kernel` says what to compute over one row of elements. Passes fuse
    it into sweeps, schedule those, and lower them to a `tally.program`: loops
    for one worker, and plans that say how to launch them.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

class Tally_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tally_Dialect, mnemonic, traits>;

class Tally_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::tally";
}

// The summary shows the default in the reference.
class Tally_Defaulted<string type, string value>
    : DefaultValuedParameter<type, value, value # " by default">;

def Tally_Integer : AnyTypeOf<[I8, I16, I32, I64], "i8, i16, i32 or i64">;
def Tally_Scalar : AnyTypeOf<
    [I1, Tally_Integer, F8E4M3FN, F8E5M2, F16, BF16, F32, F64],
    "i1, i8 to i64, f8E4M3FN, f8E5M2, f16, bf16, f32 or f64">;
def Tally_Row : Type<CPred<"::mlir::tally::isRowType($_self)">,
    "a row such as tensor<?xf32>", "::mlir::RankedTensorType">;

def Tally_PartialType : TypeDef<Tally_Dialect, "Partial"> {
  let mnemonic = "partial";
  let summary = "The states of the aligned subtrees that a sweep has joined";
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$stateTypes);
  let assemblyFormat = "`<` $stateTypes `>`";
}

#endif // TALLY_DIALECT_TD
