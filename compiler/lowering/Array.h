#ifndef TALLY_COMPILER_LOWERING_ARRAY_H
#define TALLY_COMPILER_LOWERING_ARRAY_H

#include "compiler/lowering/Unravelling.h"

namespace mlir::tally {

/// How an element lies in an operand: a bool is a byte there.
Type getStoredType(Type element);

inline constexpr unsigned bytesPastWords = 4;

/// Elements in memory, indexed by i64. It may stand for several rows at once,
/// and then one element is a vector with a slot for each.
class Array {
public:
  /// Starts at an address that is a multiple of `alignment`, with an element
  /// every `strideBytes` (0 if they touch).
  static Array at(CodeBuilder &b, Value address, Type element,
                  unsigned alignment, unsigned strideBytes = 0);
  /// An existing memref, of any integer type if `element` is i1. `stride`
  /// counts its elements.
  static Array of(Value memref, Type element, unsigned alignment,
                  unsigned stride = 1);
  /// With a stride in bytes for each dimension of `shape`. Aligned runs of
  /// `run` elements lie side by side.
  static Array strided(Value address, Type element, unsigned alignment,
                       Unravelling shape, ValueRange strides, unsigned run);
  /// For the workers of a group.
  static Array shared(CodeBuilder &b, Type element, unsigned size);
  /// For one lane, and `rows` rows. It is allocated once, in `entry`.
  static Array local(Block &entry, Location location, Type element,
                     unsigned size, unsigned rows);

  /// The same elements of `rows` rows, `stride` bytes apart (null if they
  /// touch). Only for a `strided` array.
  Array acrossRows(unsigned rows, Value stride) const;
  /// Stores only where `condition` holds: an i1, or one for each row.
  Array onlyIf(Value condition) const;
  /// Lets stores go past the cache, if `count` elements take `leastBytes` and
  /// the array is none of `inputs`. Only for dense arrays made by `at`.
  Array bypassingCache(CodeBuilder &b, Value count, unsigned leastBytes,
                       ArrayRef<Array> inputs) const;
  /// The elements from `start` on.
  Array from(CodeBuilder &b, Value start) const;
  /// The same, with its first address computed here. Accesses under separate
  /// conditions would otherwise each compute it.
  Array anchored(CodeBuilder &b) const;
  /// The same, for a caller who knows more of its address.
  Array alignedTo(unsigned bytes) const;
  /// The elements before the first whose address is a multiple of `bytes`.
  Value countBeforeMultiple(CodeBuilder &b, unsigned bytes) const;

  Type getElement() const { return element; }
  /// How many neighbouring elements one aligned access can move.
  unsigned getWidestAccess() const;

  /// Moves `slots` elements, from an index that is a multiple of that. With
  /// `mask`, only those of its slots that are set, which are the first.
  Value load(CodeBuilder &b, Value index, unsigned slots = 1,
             Value mask = {}) const;
  void store(CodeBuilder &b, Value index, Value value, Value mask = {}) const;

  /// Whether vectors of `slots` elements may be stored past the cache, at any
  /// multiple of that. Null for never.
  Value canBypassCache(CodeBuilder &b, unsigned slots) const;
  void storePastCache(CodeBuilder &b, Value index, Value vector) const;
  /// How many elements come before the next cache line, if stores may go past
  /// the cache, and else 0. Null for never.
  Value countBeforeBypass(CodeBuilder &b) const;

  /// Whether `count` elements are best loaded as the aligned words around them.
  bool suitsWords(unsigned count) const;
  /// Does so, from an index that is a multiple of `count`. That reads up to
  /// three bytes before them, and up to `bytesPastWords` after.
  Value loadByWords(CodeBuilder &b, Value index, unsigned count) const;

  /// Asks for the cache lines of `count` elements, `distance` bytes past them.
  void prefetch(CodeBuilder &b, Value index, unsigned count,
                unsigned distance) const;

private:
  Array(Type element, unsigned alignment)
      : element(element), alignment(alignment) {}

  struct Place {
    Value memref, position;
  };
  Place locate(CodeBuilder &b, Value index, Value row = {}) const;
  Place locateSlot(CodeBuilder &b, Value index, Value slot) const;
  Value getFirstAddress(CodeBuilder &b) const;
  bool areSideBySide(unsigned slots) const;
  Type getMemoryType() const;
  llvm::Align getAlignment(unsigned slots) const;
  Value loadAt(CodeBuilder &b, Place place, unsigned slots, Value mask) const;
  void storeAt(CodeBuilder &b, Place place, Value value, Value mask) const;
  Value gather(CodeBuilder &b, Value index, unsigned slots, Value mask) const;
  void scatter(CodeBuilder &b, Value index, Value value, Value mask) const;

  Type element;
  unsigned alignment;
  /// Added to every index, or null.
  Value skipped;
  Value condition;
  /// An i1, or null for never.
  Value bypassesCache;
  unsigned rows = 1;

  /// Null only if the array was made of a memref.
  Value address;

  // Either these...
  Value memref;
  unsigned stride = 1;

  // ...or these.
  Unravelling shape;
  Values strides;
  unsigned run = 1;
  Value rowStride;
};

using Arrays = SmallVector<Array, 2>;

/// Moves one element of each array.
Values loadEach(CodeBuilder &b, ArrayRef<Array> arrays, Value index);
void storeEach(CodeBuilder &b, ArrayRef<Array> arrays, Value index,
               ValueRange values);
/// Each array from `start` on.
Arrays fromEach(CodeBuilder &b, ArrayRef<Array> arrays, Value start);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_ARRAY_H
