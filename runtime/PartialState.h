#ifndef TALLY_RUNTIME_PARTIALSTATE_H
#define TALLY_RUNTIME_PARTIALSTATE_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tally {

/// Where the tensors of a call lie within a longer row. `first` is a multiple
/// of the leaf size, and so is the piece's end unless it ends the row.
struct Piece {
  uint64_t first = 0;
  uint64_t rowLength = 0;
};

/// The joined state of 2^level leaves, from a multiple of that many.
struct Subtree {
  uint64_t firstLeaf = 0;
  unsigned level = 0;
  std::vector<std::byte> state;
};

/// A reduction over elements [begin, end) of a row, as the states of the
/// range's maximal aligned subtrees, in order. It lives on the host, and any
/// device can take it further.
struct PartialState {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t rowLength = 0;
  std::vector<Subtree> subtrees;
};

/// The maximal aligned subtrees of elements [begin, end), with no states yet.
/// A ragged last leaf counts as a leaf.
std::vector<Subtree> cutIntoSubtrees(uint64_t begin, uint64_t end);

/// Whether these are the two halves of one aligned subtree.
bool areSiblings(const Subtree &lower, const Subtree &upper);

/// Throws an Error unless `count` elements at `piece` lie within the row, and
/// begin and end between leaves or at the row's end.
void checkPiece(Piece piece, uint64_t count);

/// Throws an Error unless `partial` holds exactly the subtrees of its range,
/// with states of this size.
void checkPartialState(const PartialState &partial, size_t stateBytes);

} // namespace tally

#endif // TALLY_RUNTIME_PARTIALSTATE_H
