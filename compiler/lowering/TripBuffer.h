// Lets the trips of a step's loops run in another order than the tree's. Each
// leaves its states on the stack, where the tree finds them later.

#ifndef TALLY_COMPILER_LOWERING_TRIPBUFFER_H
#define TALLY_COMPILER_LOWERING_TRIPBUFFER_H

#include "compiler/lowering/Function.h"
#include "compiler/lowering/Source.h"

#include <map>

namespace mlir::tally {

/// The ordered states that a lane holds, by the offset that their unrolled bits
/// spell. Bits that have been joined are zero.
using Registers = std::map<unsigned, Values>;

class TripBuffer {
public:
  /// Whether a whole step in this layout takes its trips in `streams`.
  static bool isUsed(const Source &source, ArrayRef<Role> layout);

  TripBuffer(FunctionBuilder &function, const Source &source,
             ArrayRef<Role> layout);

  /// The bits below the loops', and those of the loops.
  const unsigned tripBits, loopBits;

  /// The offset of the trip whose turn it is.
  Value getOffset(Value turn);
  void store(Value offset, const Registers &registers);
  /// The registers of `trips` neighbours, as if they had been unrolled.
  Registers load(Value offset, unsigned trips);

private:
  Value getTrip(Value offset);
  Array getColumn(Type type, unsigned &bytesBefore);

  CodeBuilder &b;
  unsigned streamBits;
  Value address;
  /// Of the fields in each register.
  std::map<unsigned, SmallVector<Type, 1>> types;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_TRIPBUFFER_H
