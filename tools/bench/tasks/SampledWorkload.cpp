#include "tools/bench/tasks/SampledWorkload.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <cstring>

namespace tally::bench {

static constexpr uint64_t windowLength = 2048;
static constexpr uint64_t spreadWindows = 32;

static Work ceilingFor(Traffic traffic, uint64_t movedBytes) {
  // The plain kernels take whole blocks of this size.
  constexpr uint64_t blockBytes = 32 << 10;
  uint64_t bytes = movedBytes / static_cast<uint64_t>(traffic);
  return {traffic == Traffic::Read ? Op::Sum : Op::ScaleCheck, DType::U8,
          llvm::alignDown(bytes, blockBytes)};
}

static size_t slotFor(const Data &input) {
  return llvm::alignTo(input.count * bytesOf(input.dtype), 512);
}

namespace {

class SampledWorkload : public Workload {
public:
  SampledWorkload(Platform &platform, const Facts &facts, Problem given,
                  llvm::function_ref<ExpectedElement(uint64_t)> expect)
      : Workload(platform, slotFor(given.input),
                 ceilingFor(given.traffic, facts.movedBytes)),
        problem(std::move(given)) {
    fill(buffers.a, problem.input);
    if (!problem.second.empty()) {
      platform.stream->upload(buffers.b, problem.second.data(),
                              problem.second.size());
      platform.repeat(buffers.b, slotBytes, copies * slotBytes);
    }

    uint64_t length = std::min(windowLength, problem.outputs);
    uint64_t last = problem.outputs - length;
    windows[std::min(problem.hardestOutput, last)] = {};
    for (uint64_t i = 0; i <= spreadWindows; ++i)
      windows[last * i / spreadWindows] = {};
    for (auto &[first, expected] : windows)
      for (uint64_t i = 0; i < length; ++i)
        expected.push_back(expect(first + i));
  }

  std::vector<Contender> peers() override { return problem.peers; }

private:
  std::string check(const Contender &contender,
                    llvm::function_ref<void()> replay) override {
    // The stream ceiling changes the input too.
    if (problem.traffic == Traffic::InPlace)
      fill(buffers.a, problem.input);
    poisonScalars();
    if (!problem.inPlace)
      poisonOutputs();
    replay();

    const std::byte *written = problem.inPlace ? buffers.a : buffers.out;
    std::string mistake = checkScalars(contender, problem.scalars);
    if (mistake.empty())
      mistake = checkWindows(written);
    if (mistake.empty() && !(repeats(written) && slotsAreEqual(written)))
      mistake = "wrote different results for equal inputs";
    return mistake;
  }

  std::string checkWindows(const std::byte *written) {
    DType dtype = problem.input.dtype;
    size_t size = bytesOf(dtype);
    for (const auto &[first, expected] : windows) {
      std::vector<std::byte> bytes(expected.size() * size);
      platform.stream->download(bytes.data(), written + first * size,
                                bytes.size());
      for (auto [i, right] : llvm::enumerate(expected)) {
        uint64_t bits = 0;
        std::memcpy(&bits, &bytes[i * size], size);
        double value = valueOf(dtype, bits);
        bool close = std::abs(value - right.value) <= right.tolerance;
        if (!close)
          return llvm::formatv("gave element {0} = {1:E8}, not {2:E8}",
                               first + i, value, right.value);
      }
    }
    return "";
  }

  /// The last window covers what is left out here.
  bool repeats(const std::byte *written) {
    size_t size = bytesOf(problem.input.dtype);
    return !problem.outputPeriod ||
           platform.repeats(written, *problem.outputPeriod * size,
                            llvm::alignDown(problem.outputs * size, 16));
  }

  Problem problem;
  /// Runs of neighbouring elements, by the index of the first.
  std::map<uint64_t, std::vector<ExpectedElement>> windows;
};

} // namespace

std::unique_ptr<Workload>
loadSampled(Platform &platform, const Facts &facts, Problem problem,
            llvm::function_ref<ExpectedElement(uint64_t)> expect) {
  return std::make_unique<SampledWorkload>(platform, facts, std::move(problem),
                                           expect);
}

std::vector<double> valuesOf(const Data &data) {
  std::vector<double> values;
  values.reserve(data.period.size());
  for (uint64_t bits : data.period)
    values.push_back(valueOf(data.dtype, bits));
  return values;
}

} // namespace tally::bench
