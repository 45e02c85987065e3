// The states that CUB reduces for the statistics rows. Each has `of` an element
// and its index, `+` to join two, and `results` in the order of Tally's kernel.
// They use the textbook formulas, which cost less than Tally's guarded ones.

#ifndef TALLY_TOOLS_BENCH_GPU_STATES_CUH
#define TALLY_TOOLS_BENCH_GPU_STATES_CUH

#include "tools/bench/Work.h"

#include <cmath>

namespace tally::bench {

struct Moments {
  float sum, squares;

  static Moments identity() { return {0, 0}; }
  __device__ static Moments of(float x, unsigned) { return {x, x * x}; }
  __device__ Moments operator+(const Moments &other) const {
    return {sum + other.sum, squares + other.squares};
  }
  std::vector<Number> results(Number count) const {
    Number mean = sum / count;
    return {squares / count - mean * mean};
  }
};

struct Statistics {
  unsigned nan, inf;
  float min, max;
  Moments moments;

  static Statistics identity() {
    return {0, 0, INFINITY, -INFINITY, Moments::identity()};
  }
  __device__ static Statistics of(float x, unsigned index) {
    bool finite = isfinite(x);
    return {isnan(x), isinf(x), finite ? x : INFINITY, finite ? x : -INFINITY,
            Moments::of(finite ? x : 0, index)};
  }
  __device__ Statistics operator+(const Statistics &other) const {
    return {nan + other.nan, inf + other.inf, fminf(min, other.min),
            fmaxf(max, other.max), moments + other.moments};
  }
  std::vector<Number> results(Number) const {
    return {Number(nan), Number(inf), min, max, moments.sum, moments.squares};
  }
};

struct Health {
  Statistics statistics;
  /// All ones, which is also -1, stands for no bad element.
  unsigned firstBad;
  unsigned zeros;

  static Health identity() { return {Statistics::identity(), ~0u, 0}; }
  __device__ static Health of(float x, unsigned index) {
    return {Statistics::of(x, index), isfinite(x) ? ~0u : index, x == 0};
  }
  __device__ Health operator+(const Health &other) const {
    return {statistics + other.statistics, ::min(firstBad, other.firstBad),
            zeros + other.zeros};
  }
  std::vector<Number> results(Number count) const {
    const auto &[nan, inf, min, max, moments] = statistics;
    return {Number(nan),
            Number(inf),
            Number(zeros),
            Number(int(firstBad)),
            min,
            max,
            moments.sum / (count - nan - inf),
            std::sqrt(moments.squares)};
  }
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_GPU_STATES_CUH
