#include "test/conformance/interpreter/Tree.h"

#include <array>
#include <vector>

using namespace conformance;

/// Empty where there are no elements.
using State = std::optional<Tuple>;

static constexpr unsigned leafSize = 1024;
static constexpr unsigned columns = 32;

static State join(const State &lower, const State &upper, Combiner combine) {
  if (lower && upper)
    return combine(*lower, *upper);
  return lower ? lower : upper;
}

/// Joins 0 with 1, 2 with 3 and so on, then the results, until one is left.
static State joinNeighbours(std::vector<State> states, Combiner combine) {
  while (states.size() > 1) {
    if (states.size() % 2)
      states.emplace_back();
    for (size_t i = 0; i < states.size() / 2; ++i)
      states[i] = join(states[2 * i], states[2 * i + 1], combine);
    states.resize(states.size() / 2);
  }
  return states.empty() ? std::nullopt : states.front();
}

static State reduceLeaf(uint64_t first, uint64_t end, Element element,
                        Combiner combine) {
  std::array<State, columns> line;
  for (unsigned column = 0; column < columns; ++column) {
    std::vector<State> down;
    for (uint64_t position = first + column; position < end;
         position += columns)
      down.emplace_back(element(position));
    line[column] = joinNeighbours(std::move(down), combine);
  }
  for (unsigned half = columns / 2; half > 0; half /= 2)
    for (unsigned column = 0; column < half; ++column)
      line[column] = join(line[column], line[column + half], combine);
  return line.front();
}

static State reduceRow(uint64_t first, uint64_t end, Element element,
                       Combiner combine) {
  std::vector<State> leaves;
  for (; first < end; first += leafSize)
    leaves.push_back(
        reduceLeaf(first, std::min(first + leafSize, end), element, combine));
  return joinNeighbours(std::move(leaves), combine);
}

State conformance::reduceList(const State &init,
                              llvm::ArrayRef<uint64_t> lengths, Element element,
                              Combiner combine) {
  std::vector<State> members;
  uint64_t first = 0;
  for (uint64_t length : lengths) {
    members.push_back(reduceRow(first, first + length, element, combine));
    first += length;
  }
  return join(init, joinNeighbours(std::move(members), combine), combine);
}
