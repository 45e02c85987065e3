#include "runtime/PartialState.h"

#include "runtime/Executable.h"
#include "runtime/Tree.h"
#include "tally/Error.h"

#include <algorithm>

namespace tally {

std::vector<Subtree> cutIntoSubtrees(uint64_t begin, uint64_t end) {
  std::vector<Subtree> subtrees;
  if (begin >= end)
    return subtrees;
  // In an endless row, with the last leaf filled up.
  uint64_t last = (end - 1) | (leafSize - 1);
  for (Node node : coverRange({begin, std::max(last, last + 1)}, UINT64_MAX))
    subtrees.push_back(
        {node.position / leafSize, node.level - Node::leafLevel, {}});
  return subtrees;
}

bool areSiblings(const Subtree &lower, const Subtree &upper) {
  uint64_t leaves = uint64_t{1} << lower.level;
  return lower.level == upper.level && lower.firstLeaf % (2 * leaves) == 0 &&
         upper.firstLeaf == lower.firstLeaf + leaves;
}

void checkPiece(Piece piece, uint64_t count) {
  auto fail = [&](const std::string &cause) {
    throw Error("a piece of " + std::to_string(count) + " elements from " +
                std::to_string(piece.first) + " in a row of " +
                std::to_string(piece.rowLength) + " " + cause);
  };
  if (piece.first > piece.rowLength || count > piece.rowLength - piece.first)
    fail("passes the row's end");
  for (uint64_t bound : {piece.first, piece.first + count})
    if (bound % leafSize != 0 && bound != piece.rowLength)
      fail("must begin and end at a multiple of " + std::to_string(leafSize) +
           " or at the row's end");
}

void checkPartialState(const PartialState &partial, size_t stateBytes) {
  auto fail = [&](const std::string &cause) {
    throw Error("the partial state of elements [" +
                std::to_string(partial.begin) + ", " +
                std::to_string(partial.end) + ") " + cause);
  };
  if (partial.end < partial.begin)
    fail("ends before it begins");
  checkPiece({partial.begin, partial.rowLength}, partial.end - partial.begin);

  auto samePlace = [](const Subtree &a, const Subtree &b) {
    return a.firstLeaf == b.firstLeaf && a.level == b.level;
  };
  if (!std::ranges::equal(partial.subtrees,
                          cutIntoSubtrees(partial.begin, partial.end),
                          samePlace))
    fail("does not hold the maximal subtrees of that range");
  for (const Subtree &subtree : partial.subtrees)
    if (subtree.state.size() != stateBytes)
      fail("holds a state of " + std::to_string(subtree.state.size()) +
           " bytes, but this kernel's states have " +
           std::to_string(stateBytes));
}

} // namespace tally
