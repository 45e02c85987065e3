#include "tools/bench/Workload.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tally::bench {

static constexpr size_t maxCopies = 256;
static constexpr size_t minSamples = 5;
static constexpr size_t maxSamples = 15;
static constexpr double secondsToSample = 0.03;
/// Fills what a launch must write, so that an earlier result cannot pass.
static constexpr uint64_t poison = 0xA5A5A5A5A5A5A5A5;

static bool looksForFaults(Op op) {
  return llvm::is_contained(
      {Op::HasNan, Op::HasNanOrInf, Op::ScaleCheck, Op::Statistics, Op::Health},
      op);
}

static std::vector<std::byte> pack(DType dtype,
                                   const std::vector<uint64_t> &elements) {
  size_t size = bytesOf(dtype);
  std::vector<std::byte> bytes(elements.size() * size);
  for (size_t i = 0; i < elements.size(); ++i)
    std::memcpy(&bytes[i * size], &elements[i], size);
  return bytes;
}

/// Repeats the first `period` bytes of `data` until `bytes` are filled.
static void repeat(Platform &platform, std::byte *data, size_t period,
                   size_t bytes) {
  for (size_t done = period; done < bytes; done *= 2)
    platform.copy(data + done, data, std::min(done, bytes - done));
}

static bool repeats(Platform &platform, const std::byte *data, size_t period,
                    size_t bytes) {
  return platform.equal(data, data + period, bytes - period);
}

Workload::Workload(Platform &platform, Work work)
    : platform(platform), work(work),
      copies(std::min(platform.bufferBytes / work.tensorBytes(), maxCopies)),
      buffers(platform.operandsAt(0)),
      b(randomData(work.dtype, work.count, /*seed=*/2)) {
  Data a = randomData(work.dtype, work.count, /*seed=*/1);
  if (work.traffic() == Traffic::Read)
    plantExtremes(a);
  cases.push_back(makeCase(a));
  if (looksForFaults(work.op)) {
    addFaults(a);
    cases.push_back(makeCase(a));
  }
  if (work.traffic() == Traffic::TwoReadsOneWrite)
    fill(buffers.b, b);
}

Workload::Case Workload::makeCase(Data a) const {
  std::vector<ExpectedScalar> scalars = expectedScalars(work.op, a);
  std::vector<std::byte> written;
  if (work.traffic() != Traffic::Read)
    written = pack(work.dtype, expectedPeriod(work.op, a, b));
  return {std::move(a), std::move(scalars), std::move(written)};
}

Contender Workload::pickFastest(const std::vector<Contender> &ceilings) {
  std::vector<Platform::Replay> replays;
  replays.reserve(ceilings.size());
  for (const Contender &ceiling : ceilings)
    replays.push_back(record(ceiling));
  std::vector<double> seconds = medianSeconds(replays);
  return ceilings[std::ranges::min_element(seconds) - seconds.begin()];
}

Measurement Workload::timeAndCheck(const Contender &contender,
                                   const Contender *ceiling) {
  Platform::Replay replay = record(contender);
  std::vector<Platform::Replay> replays = {replay};
  if (ceiling)
    replays.push_back(record(*ceiling));
  std::vector<double> seconds = medianSeconds(replays);
  Measurement measurement{seconds.front(), ceiling ? seconds.back() : 0, ""};
  for (const Case &input : cases) {
    prepare(input);
    replay();
    measurement.mistake = checkScalars(contender, input);
    if (measurement.mistake.empty() && work.traffic() != Traffic::Read)
      measurement.mistake = checkTensor(input);
    if (!measurement.mistake.empty())
      break;
  }
  return measurement;
}

Platform::Replay Workload::record(const Contender &contender) {
  if (loaded != &cases.front())
    prepare(cases.front());
  // Whatever compiles or loads on first use does so before the recording.
  contender.launch(buffers);
  return platform.record(
      [this, &contender] {
        for (size_t copy = 0; copy < copies; ++copy)
          contender.launch(platform.operandsAt(copy * work.tensorBytes()));
      },
      contender.waits);
}

std::vector<double>
Workload::medianSeconds(const std::vector<Platform::Replay> &replays) const {
  double warmUp = 0;
  for (const Platform::Replay &replay : replays)
    warmUp = std::max(warmUp, replay());
  size_t turns =
      std::clamp(size_t(secondsToSample / warmUp) | 1, minSamples, maxSamples);
  std::vector<std::vector<double>> samples(replays.size());
  for (size_t turn = 0; turn < turns; ++turn)
    for (size_t i = 0; i < replays.size(); ++i)
      samples[i].push_back(replays[i]());

  std::vector<double> medians;
  for (std::vector<double> &times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[turns / 2] / copies);
  }
  return medians;
}

void Workload::fill(std::byte *buffer, const Data &data) {
  std::vector<std::byte> period = pack(data.dtype, data.period);
  platform.stream->upload(buffer, period.data(), period.size());
  repeat(platform, buffer, period.size(), work.tensorBytes());
  size_t size = bytesOf(data.dtype);
  for (const auto &[index, bits] : data.planted)
    platform.stream->upload(buffer + index * size, &bits, size);
  repeat(platform, buffer, work.tensorBytes(), copies * work.tensorBytes());
}

void Workload::prepare(const Case &input) {
  if (loaded != &input || work.traffic() == Traffic::InPlace)
    fill(buffers.a, input.a);
  loaded = &input;

  std::vector<uint64_t> poisoned(resultBytes / sizeof(poison), poison);
  platform.stream->upload(buffers.results, poisoned.data(), resultBytes);
  if (work.traffic() == Traffic::TwoReadsOneWrite) {
    platform.copy(buffers.out, buffers.results, resultBytes);
    repeat(platform, buffers.out, resultBytes, copies * work.tensorBytes());
  }
}

std::string Workload::checkScalars(const Contender &contender,
                                   const Case &input) {
  std::array<std::byte, resultBytes> bytes;
  platform.stream->download(bytes.data(), buffers.results, bytes.size());
  std::vector<Number> results;
  if (contender.decode)
    results = contender.decode(bytes.data());
  if (results.size() != input.scalars.size())
    return llvm::formatv("gave {0} results, not {1}", results.size(),
                         input.scalars.size());

  for (auto [result, right] : llvm::zip(results, input.scalars)) {
    bool close = std::abs(result - right.value) <=
                 right.tolerance * std::abs(right.value);
    if (!close)
      return llvm::formatv("gave {0} = {1}, not {2}", right.name,
                           llvm::format("%.20Lg", result),
                           llvm::format("%.20Lg", right.value));
  }
  return "";
}

std::string Workload::checkTensor(const Case &input) {
  std::byte *written =
      work.traffic() == Traffic::InPlace ? buffers.a : buffers.out;
  std::vector<std::byte> period(input.writtenPeriod.size());
  platform.stream->download(period.data(), written, period.size());
  bool right = period == input.writtenPeriod &&
               repeats(platform, written, period.size(), work.tensorBytes()) &&
               repeats(platform, written, work.tensorBytes(),
                       copies * work.tensorBytes());
  return right ? "" : "wrote wrong elements";
}

} // namespace tally::bench
