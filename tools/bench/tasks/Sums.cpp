// f32 sums over an axis and over segments.

#include "tools/bench/tasks/SampledWorkload.h"
#include "tools/bench/tasks/Tasks.h"

#include <mutex>
#include <numeric>
#include <random>

namespace tally::bench {
namespace {

/// Sums of evenly spaced elements of periodic data, each in constant time.
class StridedSums {
public:
  StridedSums(const Data &data, uint64_t stride) {
    std::vector<double> values = valuesOf(data);
    // Steps of `stride` split the period into cycles of equal length.
    uint64_t cycles = std::gcd(stride, values.size());
    cycleLength = values.size() / cycles;
    places.resize(values.size());
    prefixes.reserve(2 * values.size());
    double total = 0;
    for (uint64_t cycle = 0; cycle < cycles; ++cycle)
      for (uint64_t step = 0; step < 2 * cycleLength; ++step) {
        uint64_t index = (cycle + step * stride) % values.size();
        if (step < cycleLength)
          places[index] = prefixes.size();
        prefixes.push_back(total);
        total += values[index];
      }
  }

  ExpectedElement operator()(uint64_t first, uint64_t count) const {
    const double *from = &prefixes[places[first % places.size()]];
    uint64_t laps = count / cycleLength;
    double sum = laps * (from[cycleLength] - from[0]) +
                 (from[count % cycleLength] - from[0]);
    // Elements are about 1 in size.
    return {sum, 1e-5 * count};
  }

private:
  uint64_t cycleLength;
  /// The running total over two laps of each cycle.
  std::vector<double> prefixes;
  /// Where each element of the period has its first entry there.
  std::vector<size_t> places;
};

class SumTask : public Task {
  Kernel kernel() const override {
    return Kernel::fromLibrary("sum", DType::F32);
  }
};

class AxisSum : public SumTask {
public:
  AxisSum(Matrix matrix, int64_t axis)
      : matrix(matrix), axis(axis),
        results(axis == 0 ? matrix.columns : matrix.rows) {}

  Facts facts() const override {
    uint64_t bytes = (matrix.elements() + results) * sizeof(float);
    return {"sum", DType::F32, matrix.elements(), bytes, matrix.columns, axis};
  }

  Call call(const Device &device, const Operands &operands) const override {
    return {{matrix.at(device, operands.a)},
            {View{&device, operands.out, DType::F32, {results}}},
            Axes{{axis}}};
  }

  std::unique_ptr<Workload> load(Platform &platform) const override {
    Data data = randomData(DType::F32, matrix.elements(), /*seed=*/1);
    StridedSums sum(data, axis == 0 ? matrix.columns : 1);
    return loadSampled(
        platform, facts(),
        {.input = data, .outputs = results, .outputPeriod = data.period.size()},
        [&](uint64_t i) {
          return axis == 0 ? sum(i, matrix.rows)
                           : sum(i * matrix.columns, matrix.columns);
        });
  }

private:
  Matrix matrix;
  int64_t axis;
  uint64_t results;
};

class SegmentSum : public SumTask {
public:
  SegmentSum(uint64_t elements, std::optional<uint64_t> length, unsigned seed)
      : elements(elements), length(length), seed(seed) {}

  Facts facts() const override {
    uint64_t bytes = (elements + segments()) * sizeof(float) +
                     (segments() + 1) * sizeof(int64_t);
    Facts facts{"sum", DType::F32, elements, bytes};
    facts.segments = segments();
    return facts;
  }

  Call call(const Device &device, const Operands &operands) const override {
    return {{View{&device, operands.a, DType::F32, {elements}}},
            {View{&device, operands.out, DType::F32, {segments()}}},
            Segments{{&device, operands.b, DType::I64, {segments() + 1}}}};
  }

  std::unique_ptr<Workload> load(Platform &platform) const override {
    std::vector<uint64_t> offsets = makeOffsets();
    auto lengthOf = [&](uint64_t i) { return offsets[i + 1] - offsets[i]; };
    Problem problem{
        .input = randomData(DType::F32, elements, /*seed=*/1),
        .second = {reinterpret_cast<const std::byte *>(offsets.data()),
                   offsets.size() * sizeof(uint64_t)},
        .outputs = segments(),
        .peers = platform.segmentPeers(segments())};
    if (length)
      problem.outputPeriod = problem.input.period.size();
    else
      for (uint64_t i = 0; i < problem.outputs; ++i)
        if (lengthOf(i) > lengthOf(problem.hardestOutput))
          problem.hardestOutput = i;
    StridedSums sum(problem.input, 1);
    return loadSampled(platform, facts(), problem, [&](uint64_t i) {
      return sum(offsets[i], lengthOf(i));
    });
  }

private:
  std::vector<uint64_t> makeOffsets() const {
    std::mt19937_64 random(seed);
    std::vector<uint64_t> offsets = {0};
    offsets.reserve(elements / length.value_or(8) + 1);
    while (offsets.back() < elements) {
      // A random one exceeds n with a probability of 1 / (n + 1).
      uint64_t next = length ? *length : UINT64_MAX / (random() | 1);
      offsets.push_back(offsets.back() +
                        std::min(next, elements - offsets.back()));
    }
    return offsets;
  }

  /// Drawing the lengths takes too long to do for a row that is not run.
  uint64_t segments() const {
    if (length)
      return elements / *length;
    std::call_once(drawn, [&] { drawnSegments = makeOffsets().size() - 1; });
    return drawnSegments;
  }

  uint64_t elements;
  std::optional<uint64_t> length;
  unsigned seed;
  mutable std::once_flag drawn;
  mutable uint64_t drawnSegments = 0;
};

} // namespace

std::shared_ptr<Task> axisSumTask(Matrix matrix, int64_t axis) {
  return std::make_shared<AxisSum>(matrix, axis);
}

std::shared_ptr<Task> segmentSumTask(uint64_t elements,
                                     std::optional<uint64_t> length) {
  return std::make_shared<SegmentSum>(elements, length, /*seed=*/3);
}

} // namespace tally::bench
