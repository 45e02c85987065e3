#include "test/conformance/interpreter/Tree.h"

#include <vector>

using namespace conformance;

/// Empty where the elements lie past the end of the row.
using State = std::optional<Tuple>;

static constexpr unsigned linesPerLeaf = 32;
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

static State reduceLeaf(uint64_t first, uint64_t length, Element element,
                        Combiner combine) {
  std::vector<State> line;
  for (unsigned column = 0; column < columns; ++column) {
    std::vector<State> down(linesPerLeaf);
    for (unsigned i = 0; i < linesPerLeaf; ++i)
      if (uint64_t position = first + i * columns + column; position < length)
        down[i] = element(position);
    line.push_back(joinNeighbours(std::move(down), combine));
  }
  for (unsigned half = columns / 2; half > 0; half /= 2)
    for (unsigned column = 0; column < half; ++column)
      line[column] = join(line[column], line[column + half], combine);
  return line.front();
}

State conformance::reduceRow(const State &init, uint64_t length,
                             Element element, Combiner combine) {
  std::vector<State> leaves;
  for (uint64_t first = 0; first < length; first += linesPerLeaf * columns)
    leaves.push_back(reduceLeaf(first, length, element, combine));
  return join(init, joinNeighbours(std::move(leaves), combine), combine);
}
