#include "test/conformance/programs/Lengths.h"

#include <cmath>

using namespace conformance;

Array conformance::lengthsAroundPowers(Random &random, uint64_t most) {
  Array lengths;
  for (uint64_t power = 2; power <= most; power *= 2)
    for (uint64_t length : Array{0, power - 1, power, power + 1})
      lengths.insert(lengths.begin() + random.between(0, lengths.size()),
                     length);
  return lengths;
}

Array conformance::tinyLengths(Random &random, size_t count, uint64_t most) {
  Array lengths;
  while (lengths.size() < count) {
    lengths.push_back(random.between(0, most));
    if (random.oneIn(count / 4 + 1))
      lengths.resize(lengths.size() + random.between(0, count / 10));
  }
  lengths.resize(count);
  return lengths;
}

Array conformance::paretoLengths(Random &random, size_t count, uint64_t most) {
  Array lengths(count);
  for (uint64_t &length : lengths)
    length = std::min<double>(3 / std::abs(random.real()) - 3, most);
  return lengths;
}

Array conformance::repeatedLengths(Random &random) {
  Array lengths;
  for (uint64_t total = 0; total < 40'000'000; total += lengths.back())
    lengths.push_back(random.pick({0, 3, 100, 1025, 4096, 9000, 70001}));
  return lengths;
}
