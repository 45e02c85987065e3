#include "tools/bench/Workload.h"

namespace tally::bench {

static constexpr size_t maxCopies = 256;
static constexpr size_t minSamples = 5;
static constexpr size_t maxSamples = 15;
static constexpr double secondsToSample = 0.03;

/// The replays take turns, so that a machine whose speed drifts treats them
/// alike.
static std::vector<double>
medianSeconds(const std::vector<Platform::Replay> &replays, size_t copies) {
  double warmUp = 0;
  for (const Platform::Replay &replay : replays)
    warmUp = std::max(warmUp, replay() * copies);
  size_t turns =
      std::clamp(size_t(secondsToSample / warmUp) | 1, minSamples, maxSamples);
  std::vector<std::vector<double>> samples(replays.size());
  for (size_t turn = 0; turn < turns; ++turn)
    for (size_t i = 0; i < replays.size(); ++i)
      samples[i].push_back(replays[i]());

  std::vector<double> medians;
  medians.reserve(samples.size());
  for (const std::vector<double> &times : samples)
    medians.push_back(median(times));
  return medians;
}

Workload::Workload(Platform &platform, size_t slotBytes, Work ceilingWork)
    : ceilingWork(ceilingWork), platform(platform), slotBytes(slotBytes),
      copies(copiesOf(slotBytes)), buffers(platform.operandsAt(0)) {}

size_t Workload::copiesOf(size_t bytes) const {
  return std::min(platform.bufferBytes / bytes, maxCopies);
}

size_t Workload::pickFastest(const std::vector<Contender> &ceilings) {
  std::vector<Platform::Replay> replays;
  replays.reserve(ceilings.size());
  for (const Contender &ceiling : ceilings)
    replays.push_back(record(ceiling, ceilingWork.tensorBytes()));
  std::vector<double> seconds = medianSeconds(replays, copies);
  return std::ranges::min_element(seconds) - seconds.begin();
}

Measurement Workload::timeAndCheck(const Contender &contender,
                                   const Contender *ceiling,
                                   const Contender *baseline) {
  std::vector<Platform::Replay> replays = {record(contender, slotBytes)};
  if (ceiling)
    replays.push_back(record(*ceiling, ceilingWork.tensorBytes()));
  if (baseline)
    replays.push_back(record(*baseline, slotBytes));
  std::vector<double> seconds = medianSeconds(replays, copies);
  return {seconds.front(), ceiling ? seconds[1] : 0,
          baseline ? seconds.back() : 0, check(contender, replays.front())};
}

std::string Workload::checkOneLaunch(const Contender &contender) {
  return check(contender, [&] { contender.launch(buffers); });
}

Platform::Replay Workload::record(const Contender &contender, size_t spacing) {
  loadTimedInputs();
  // Whatever compiles or loads on first use does so before the recording.
  contender.launch(buffers);
  size_t launches = copiesOf(spacing);
  Platform::Replay replay = platform.record(
      [this, &contender, launches, spacing] {
        for (size_t copy = 0; copy < launches; ++copy)
          contender.launch(platform.operandsAt(copy * spacing));
      },
      contender.waits);
  return [replay, launches] { return replay() / launches; };
}

void Workload::fill(std::byte *buffer, const Data &data) {
  std::vector<std::byte> period = pack(data.dtype, data.period);
  platform.stream->upload(buffer, period.data(), period.size());
  platform.repeat(buffer, period.size(), slotBytes);
  size_t size = bytesOf(data.dtype);
  for (const auto &[index, bits] : data.planted)
    platform.stream->upload(buffer + index * size, &bits, size);
  size_t ceilingBytes = ceilingWork.tensorBytes();
  platform.repeat(
      buffer, slotBytes,
      std::max(copies * slotBytes, copiesOf(ceilingBytes) * ceilingBytes));
}

void Workload::poisonScalars() {
  platform.set(buffers.results, poison, resultBytes);
}

void Workload::poisonOutputs() {
  platform.set(buffers.out, poison, copies * slotBytes);
}

std::string Workload::checkScalars(const Contender &contender,
                                   llvm::ArrayRef<ExpectedScalar> expected) {
  std::array<std::byte, resultBytes> bytes;
  platform.stream->download(bytes.data(), buffers.results, bytes.size());
  std::vector<Number> results;
  if (contender.decode)
    results = contender.decode(bytes.data());
  return compare(results, expected);
}

bool Workload::slotsAreEqual(const std::byte *buffer) {
  return platform.repeats(buffer, slotBytes, copies * slotBytes);
}

} // namespace tally::bench
