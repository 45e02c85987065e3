// The nodes of the tree in which a row's states are joined: rule 5.

#ifndef TALLY_RUNTIME_TREE_H
#define TALLY_RUNTIME_TREE_H

#include <cstdint>
#include <vector>

namespace tally {

/// The elements from `begin` up to `end`.
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// A subtree of 2^level elements, of which some may lie past the row's end.
/// Within a leaf they are not neighbours.
struct Node {
  static constexpr unsigned leafLevel = 10;

  /// That of its first element, if elements are numbered so that the tree joins
  /// neighbours. It is a multiple of 2^level.
  uint64_t position = 0;
  unsigned level = 0;

  /// The lowest and the highest index of its elements.
  uint64_t first() const;
  uint64_t last() const;

  /// The operands of its join.
  Node lower() const { return {position, level - 1}; }
  Node upper() const {
    return {position + (uint64_t{1} << (level - 1)), level - 1};
  }

  bool operator==(const Node &) const = default;
};

enum class Nodes : uint8_t {
  Any,
  Contiguous, ///< Single elements, and whole leaves or more.
};

/// The largest nodes whose elements all lie within `range` or past the end of a
/// row that ends with it, by position.
std::vector<Node> coverRange(Range range, uint64_t length,
                             Nodes nodes = Nodes::Any);

} // namespace tally

#endif // TALLY_RUNTIME_TREE_H
