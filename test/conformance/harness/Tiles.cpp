#include "test/conformance/harness/Tiles.h"

#include <gtest/gtest.h>

#include <set>

using namespace conformance;
using namespace tally;

std::shared_ptr<Stream> conformance::openTileStream(TileOptions options) {
  std::shared_ptr<Device> device = openTile(std::move(options));
  return {device->createStream().release(),
          [device](Stream *stream) { delete stream; }};
}

static uint64_t bytesPerElement(const Signature &signature) {
  uint64_t bytes = 0;
  for (const auto *list : {&signature.arguments, &signature.results})
    for (const Parameter &parameter : *list)
      bytes += parameter.isTensor ? bytesOf(parameter.dtype) : 0;
  return bytes;
}

TileOptions conformance::tightMachine(const Signature &signature,
                                      unsigned tiles, unsigned workers,
                                      unsigned leaves, unsigned stateBytes) {
  constexpr uint64_t reserve = 1024, statesOfOneResult = 2048;
  uint64_t memory =
      reserve + leaves * leafSize * bytesPerElement(signature) +
      (std::max<size_t>(signature.results.size(), stateBytes / 8) + 2) *
          statesOfOneResult;
  // A 16-bit field counts a worker's grains, which bounds its share of memory.
  workers = std::max<uint64_t>(workers, memory / (8 * 0xFFFF) + 1);
  std::ostringstream name;
  name << "ipu<tiles = " << tiles << ", workers = " << workers
       << ", memory = " << memory << ", reserve = " << reserve << ">";
  return {.machine = name.str(), .checking = true, .shuffleSeed = memory};
}

static unsigned randomWorkers(Random &random) {
  return random.pick({6, 6, 6, 1, 2, 4, 7});
}

TileOptions conformance::randomMachine(Random &random,
                                       const Signature &signature,
                                       unsigned stateBytes) {
  unsigned tiles = random.pick({1, 2, 3, 5, 70});
  unsigned workers = randomWorkers(random);
  TileOptions options = tightMachine(signature, tiles, workers,
                                     random.pick({1, 1, 2, 7}), stateBytes);
  if (random.oneIn(4))
    options.machine = random.pick({"ipu-mk1", "ipu-mk2"});
  // Code that is not checked is optimised further.
  options.checking = random.oneIn(2);
  return options;
}

TileMapping conformance::randomMapping(Random &random, uint64_t length,
                                       unsigned tiles) {
  std::set<uint64_t> ends = {length};
  for (unsigned cuts = random.between(tiles, 8 * tiles); cuts > 0; --cuts) {
    uint64_t end = random.between(0, length);
    ends.insert(end - end % random.pick<uint64_t>({1, 1, 8, leafSize}));
    if (random.oneIn(4))
      ends.insert(std::min(end + 1, length));
  }
  ends.erase(0);

  TileMapping mapping(tiles);
  uint64_t begin = 0;
  for (uint64_t end : ends) {
    auto &intervals = mapping[random.between(0, random.between(0, tiles - 1))];
    intervals.insert(intervals.begin() + random.between(0, intervals.size()),
                     {std::exchange(begin, end), end});
  }
  return mapping;
}

std::string conformance::describe(const TileMapping &mapping) {
  std::ostringstream text;
  for (size_t tile = 0; tile < mapping.size(); ++tile) {
    text << "\ntile " << tile << ':';
    for (Interval interval : mapping[tile])
      text << " [" << interval.begin << ", " << interval.end << ')';
  }
  return text.str();
}

TileOptions conformance::machineForMapping(Random &random,
                                           const Signature &signature,
                                           uint64_t length, unsigned tiles,
                                           unsigned stateBytes) {
  // A tile may hold the whole row, both as it is mapped and in leaves.
  unsigned leaves = 2 * (length / leafSize + 2);
  return tightMachine(signature, tiles, randomWorkers(random), leaves,
                      stateBytes);
}

void conformance::expectConformsWhenMapped(const Subject &subject,
                                           const Sample &sample,
                                           Random &random) {
  uint64_t length = lengthOf(subject.signature(), sample.arguments);
  unsigned tiles = random.between(1, 6);
  TileMapping mapping = randomMapping(random, length, tiles);
  SCOPED_TRACE(describe(mapping));
  Start start = random.pick(starts);
  subject.withMapping(mapping).expectConforms(
      *openTileStream(
          machineForMapping(random, subject.signature(), length, tiles)),
      sample, Placement::choose(random, start));
}
