#ifndef TALLY_TOOLS_BENCH_DATA_H
#define TALLY_TOOLS_BENCH_DATA_H

#include "tools/bench/Work.h"

#include <map>

namespace tally::bench {

/// The value of an element whose bits are the low bits of a word.
Number valueOf(DType dtype, uint64_t bits);

/// The bits of the nearest value of a float type.
uint64_t floatBits(DType dtype, double value);

/// An array of `count` elements: `period` over and over, but for those that are
/// planted. A device fills gigabytes with it by copying, and the host knows the
/// right results without reading them.
struct Data {
  DType dtype = DType::F32;
  uint64_t count = 0;
  std::vector<uint64_t> period;
  /// Bits by index.
  std::map<uint64_t, uint64_t> planted;
};

/// Equal elements of an array, at the same place in its period.
struct Occurrences {
  uint64_t bits = 0;
  uint64_t firstIndex = 0;
  uint64_t times = 0;
};

/// Covers each element once.
std::vector<Occurrences> occurrencesIn(const Data &data);

/// `count` elements from `first`, among which are all that are planted.
Data sliceOf(const Data &data, uint64_t first, uint64_t count);

/// Floats are uniform in [-1, 3], so that a sum which misses some is off.
/// Integers lie strictly between the least and the greatest value of their
/// type, and unsigned ones leave the top bit clear.
Data randomData(DType dtype, uint64_t count, unsigned seed);

/// Plants one least and one greatest element, far from both ends.
void plantExtremes(Data &data);

/// Puts a NaN, both infinities and a zero into the period of a float array.
void addFaults(Data &data);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_DATA_H
