#include "runtime/Tree.h"

#include "runtime/Executable.h"

#include <algorithm>
#include <bit>

namespace tally {

static_assert(leafSize == uint64_t{1} << Node::leafLevel);

/// The tree joins bits 5 to 9 of an index, then 4 down to 0, then 10 and up.
static uint64_t indexAt(uint64_t position) {
  uint64_t line = position % 32;
  uint64_t index = position - position % leafSize + 32 * line;
  for (unsigned bit = 0; bit < 5; ++bit)
    index |= (position >> (9 - bit) & 1) << bit;
  return index;
}

uint64_t Node::first() const { return indexAt(position); }

uint64_t Node::last() const {
  return indexAt(level == 0 ? position : position | UINT64_MAX >> (64 - level));
}

static void cover(Node node, Range range, uint64_t length, Nodes nodes,
                  std::vector<Node> &found) {
  uint64_t first = node.first(), last = node.last();
  if (first >= range.end || last < range.begin)
    return;
  bool isAllowed =
      nodes == Nodes::Any || node.level == 0 || node.level >= Node::leafLevel;
  if (isAllowed && first >= range.begin &&
      (last < range.end || range.end == length)) {
    found.push_back(node);
    return;
  }
  cover(node.lower(), range, length, nodes, found);
  cover(node.upper(), range, length, nodes, found);
}

std::vector<Node> coverRange(Range range, uint64_t length, Nodes nodes) {
  std::vector<Node> found;
  if (range.begin < range.end) {
    unsigned height = std::bit_width(std::max(length, leafSize) - 1);
    cover({0, height}, range, length, nodes, found);
  }
  return found;
}

} // namespace tally
