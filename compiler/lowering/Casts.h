#ifndef TALLY_COMPILER_LOWERING_CASTS_H
#define TALLY_COMPILER_LOWERING_CASTS_H

#include "compiler/lowering/CodeBuilder.h"

namespace mlir::tally {

/// Emits conversions that mean what `tally.cast` does, from steps that no
/// backend rounds twice or hands to a library.
class CastEmitter {
public:
  CastEmitter(CodeBuilder &b, bool softHalves, bool nativeFloat8)
      : b(b), softHalves(softHalves), nativeFloat8(nativeFloat8) {}

  Value cast(Value value, Type element, bool isUnsigned = false,
             bool saturate = false);

private:
  Value widenToF32(Value value);
  Value narrowFromF32(Value value, Type element, bool saturate);
  Value clampToFinite(Value value, Type element);
  Value roundToOddF32(Value value);
  Value floatToFloat(Value value, Type element, bool saturate);
  Value floatToInteger(Value value, Type element, bool isUnsigned);
  Value integerToFloat(Value value, Type element, bool isUnsigned,
                       bool saturate);
  Value integerToOddF32(Value value, bool isUnsigned);

  CodeBuilder &b;
  bool softHalves, nativeFloat8;
};

const llvm::fltSemantics &getSemantics(Type type);

/// Rounds to the float type `type`, or to its elements' type.
APFloat convertFloat(APFloat value, Type type);

/// Infinity, or the greatest value of a float type that has none.
APFloat getGreatest(Type type);

/// The bits of a float, with all but the sign cleared.
Value getSignBit(CodeBuilder &b, Value value);

/// The bits of an f32 that is not NaN, with the nearest bf16 in their high
/// half.
Value roundToHighHalf(CodeBuilder &b, Value value);

/// A float as a signed integer that orders the same way, with -0 below +0, and
/// every NaN at the top or at the bottom.
Value toOrderedBits(CodeBuilder &b, Value value, bool nanIsGreatest);
Value fromOrderedBits(CodeBuilder &b, Value bits, Type type,
                      bool nanIsGreatest);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_CASTS_H
