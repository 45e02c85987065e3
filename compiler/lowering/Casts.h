#ifndef TALLY_COMPILER_LOWERING_CASTS_H
#define TALLY_COMPILER_LOWERING_CASTS_H

#include "compiler/lowering/CodeBuilder.h"

namespace mlir::tally {

/// Emits conversions that mean what `tally.cast` does, from steps that no
/// backend rounds twice or hands to a library.
class CastEmitter {
public:
  CastEmitter(CodeBuilder &b, bool integerBF16)
      : b(b), integerBF16(integerBF16) {}

  Value cast(Value value, Type element, bool isUnsigned = false);

private:
  Value widenToF32(Value value);
  Value narrowFromF32(Value value, Type element);
  Value roundToOddF32(Value value);
  Value floatToFloat(Value value, Type element);
  Value floatToInteger(Value value, Type element, bool isUnsigned);
  Value integerToFloat(Value value, Type element, bool isUnsigned);
  Value integerToOddF32(Value value, bool isUnsigned);

  CodeBuilder &b;
  bool integerBF16;
};

const llvm::fltSemantics &getSemantics(Type type);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_CASTS_H
