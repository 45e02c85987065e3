#ifndef TALLY_COMPILER_LOWERING_ARRAY_H
#define TALLY_COMPILER_LOWERING_ARRAY_H

#include "compiler/lowering/CodeBuilder.h"

namespace mlir::tally {

/// How an element lies in an operand: a bool is a byte there.
Type getStoredType(Type element);

/// Elements in memory, indexed by i64.
class Array {
public:
  /// Starts at an address that is a multiple of `alignment`, with an element
  /// every `strideBytes` (0 if they touch).
  static Array at(CodeBuilder &b, Value address, Type element,
                  unsigned alignment, unsigned strideBytes = 0);
  /// An existing memref, of any integer type if `element` is i1. `stride`
  /// counts its elements.
  static Array of(Value memref, Type element, unsigned alignment,
                  unsigned stride = 1) {
    return {memref, element, alignment, stride};
  }
  static Array shared(CodeBuilder &b, Type element, unsigned size);

  /// How many neighbouring elements one aligned access can move.
  unsigned getWidestAccess() const;

  /// Moves `slots` elements, from an index that is a multiple of that.
  Value load(CodeBuilder &b, Value index, unsigned slots = 1) const;
  void store(CodeBuilder &b, Value index, Value value) const;

  /// Asks for the cache lines of `count` elements, `distance` bytes past them.
  void prefetch(CodeBuilder &b, Value index, unsigned count,
                unsigned distance) const;

private:
  Array(Value memref, Type element, unsigned alignment, unsigned stride)
      : memref(memref), element(element), alignment(alignment), stride(stride) {
  }

  Value getPosition(CodeBuilder &b, Value index) const;
  llvm::Align getAlignment(unsigned slots) const;

  Value memref;
  Type element;
  unsigned alignment;
  unsigned stride;
};

using Arrays = SmallVector<Array>;

/// Moves one element of each array.
Values loadEach(CodeBuilder &b, ArrayRef<Array> arrays, Value index);
void storeEach(CodeBuilder &b, ArrayRef<Array> arrays, Value index,
               ValueRange values);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_ARRAY_H
