// The kernels of Fused, as states for CUB to reduce. See States.cuh.

#include "tools/bench/gpu/Elements.cuh"

#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>

#include <cmath>
#include <cstring>

namespace tally::bench {
namespace {

struct Cosine {
  float dot = 0, xSquares = 0, ySquares = 0;

  __device__ static Cosine of(float x, float y, bool, unsigned) {
    return {x * y, x * x, y * y};
  }
  __device__ Cosine operator+(const Cosine &other) const {
    return {dot + other.dot, xSquares + other.xSquares,
            ySquares + other.ySquares};
  }
  std::vector<Number> results() const {
    return {dot / std::sqrt(Number(xSquares) * ySquares), dot};
  }
};

struct MaskedError {
  unsigned count = 0;
  float squares = 0, worst = 0;
  unsigned place = ~0u;

  __device__ static MaskedError of(float x, float y, bool selected,
                                   unsigned index) {
    float error = selected ? fabsf(x - y) : 0;
    return {selected, error * error, error, index};
  }
  __device__ MaskedError operator+(const MaskedError &other) const {
    bool second =
        other.worst > worst || (other.worst == worst && other.place < place);
    return {count + other.count, squares + other.squares,
            second ? other.worst : worst, second ? other.place : place};
  }
  std::vector<Number> results() const {
    return {Number(count), Number(squares) / count, worst, Number(place)};
  }
};

struct LogSumExp {
  float max = -INFINITY, sum = 0;

  __device__ static LogSumExp of(float x, float, bool, unsigned) {
    return {x, 1};
  }
  __device__ LogSumExp operator+(const LogSumExp &other) const {
    LogSumExp high = max > other.max ? *this : other;
    LogSumExp low = max > other.max ? other : *this;
    float gap = max == other.max ? 0 : low.max - high.max;
    return {high.max, fmaf(low.sum, expf(gap), high.sum)};
  }
  std::vector<Number> results() const { return {max + std::log(Number(sum))}; }
};

/// An item is four elements. Loads that a state does not use are dropped.
template <typename State>
struct StateOfFour {
  const Pack<float> *x, *y;
  const unsigned *mask;

  __device__ State operator()(unsigned i) const {
    Pack<float> xs = x[i], ys = y[i];
    unsigned flags = mask[i];
    auto element = [&](unsigned k) {
      return State::of(xs.elements[k], ys.elements[k], flags >> 8 * k & 1,
                       4 * i + k);
    };
    return (element(0) + element(1)) + (element(2) + element(3));
  }
};

template <typename State>
Contender reduce(uint64_t count, const Gpu &gpu) {
  return {
      cubName,
      [=](const Operands &x) {
        size_t bytes = gpu.scratchBytes;
        StateOfFour<State> stateOf{as<Pack<float>>(x.a), as<Pack<float>>(x.b),
                                   as<unsigned>(x.out)};
        check(cub::DeviceReduce::TransformReduce(
                  gpu.scratch, bytes, thrust::counting_iterator<unsigned>(0),
                  as<State>(x.results), int(count / 4), Add(), stateOf, State(),
                  gpu.stream),
              "launching CUB");
      },
      [](const std::byte *bytes) {
        State state;
        std::memcpy(&state, bytes, sizeof(state));
        return state.results();
      }};
}

} // namespace

Contender cubFused(Fused kernel, uint64_t count, const Gpu &gpu) {
  if (kernel == Fused::Cosine)
    return reduce<Cosine>(count, gpu);
  if (kernel == Fused::MaskedError)
    return reduce<MaskedError>(count, gpu);
  return reduce<LogSumExp>(count, gpu);
}

} // namespace tally::bench
