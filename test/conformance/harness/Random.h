#ifndef TALLY_TEST_CONFORMANCE_HARNESS_RANDOM_H
#define TALLY_TEST_CONFORMANCE_HARNESS_RANDOM_H

#include "runtime/Executable.h"
#include "test/conformance/harness/Numbers.h"

#include <random>

namespace conformance {

/// A kind of random data. Each keeps some reductions from collapsing to one
/// answer: a single NaN would hide every error of a sum.
enum class Flavour : uint8_t {
  Tame,     ///< Floats near 1 or -1, and odd integers: products stay alive.
  Wide,     ///< Floats of many moderate magnitudes, and any integers.
  Special,  ///< Wide, with many edge values, NaN and Inf among them.
  Needle,   ///< Tame, with one edge value.
  Sparse,   ///< Zeros of both signs, with two wide values.
  Constant, ///< One edge value throughout.
  Ties,     ///< A few values, each many times.
};

inline constexpr std::array flavours = {Flavour::Tame,    Flavour::Wide,
                                        Flavour::Special, Flavour::Needle,
                                        Flavour::Sparse,  Flavour::Constant};

/// Seeded choices that do not depend on the standard library's distributions.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}
  explicit Random(const std::string &seed);

  uint64_t bits() { return engine(); }
  /// From `least` to `most`, both included.
  uint64_t between(uint64_t least, uint64_t most) {
    return least + bits() % (most - least + 1);
  }
  bool oneIn(unsigned chances) { return bits() % chances == 0; }
  /// From -1 to 1.
  double real() { return static_cast<int64_t>(bits()) * 0x1p-63; }

  template <typename Range>
  auto pick(const Range &range) {
    return range[bits() % std::size(range)];
  }
  template <typename T>
  T pick(std::initializer_list<T> list) {
    return list.begin()[bits() % list.size()];
  }

  template <typename T>
  void shuffle(std::vector<T> &values) {
    for (size_t i = 1; i < values.size(); ++i)
      std::swap(values[i], values[between(0, i)]);
  }

  Array array(DType dtype, size_t size, Flavour flavour);

  /// Arguments for a call. Some scalars that have defaults are left to them.
  Arrays arguments(const tally::Signature &signature, size_t size,
                   Flavour flavour);

private:
  uint64_t tame(DType dtype);
  uint64_t wide(DType dtype);
  Array scalar(const tally::Parameter &parameter, Flavour flavour);

  std::mt19937_64 engine;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_RANDOM_H
