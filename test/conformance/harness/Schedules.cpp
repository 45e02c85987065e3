#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/RandomSchedule.h"
#include "test/conformance/harness/Tiles.h"

using namespace conformance;

static std::vector<std::string> fixedSchedules(const tally::Device &device) {
  if (device.isHost())
    return {
        "#tally.schedule<step = [vector 3, unroll 3, loop 4], "
        "edge = [loop 10], groups = 2, finite = true, streams = 4, bypass = 1>",
        "#tally.schedule<step = [vector 2, loop 3, unroll 2, loop 4], "
        "edge = [loop 10], groups = 64>"};
  return {
      "#tally.schedule<step = [unroll 2, lane 3, unroll 3, lane 2], "
      "edge = [lane 5, unroll 3, loop 2], workers = 2, groups = 2048, "
      "prefetch = 4096, finite = true, relay = true>",
      "#tally.schedule<step = [unroll 1, loop 2, lane 5, unroll 1, loop 2], "
      "edge = [loop 5, lane 5], workers = 4, groups = 64>"};
}

std::string conformance::smallMapSchedule(const tally::Stream &stream) {
  if (isTile(stream))
    return "";
  if (stream.device().isHost())
    return "#tally.schedule<step = [vector 3], edge = [loop 3]>";
  return "#tally.schedule<step = [unroll 1, lane 5], edge = [lane 5], groups = "
         "64>";
}

static Variation underSchedule(const Subject &subject, tally::Stream &stream,
                               const std::string &schedule) {
  return {subject.withSchedule(schedule), {&stream, [](tally::Stream *) {}}};
}

Variation conformance::plainVariation(const Subject &subject,
                                      tally::Stream &stream) {
  if (!isTile(stream))
    return underSchedule(subject, stream, "");
  return {subject, openTileStream(tightMachine(subject.signature(), /*tiles=*/2,
                                               /*workers=*/6, /*leaves=*/1))};
}

std::vector<Variation> conformance::fixedVariations(const Subject &subject,
                                                    tally::Stream &stream) {
  if (isTile(stream))
    return {
        {subject, openTileStream(tightMachine(subject.signature(), /*tiles=*/1,
                                              /*workers=*/4, /*leaves=*/1))},
        {subject, openTileStream({.machine = "ipu-mk1"})}};
  std::vector<Variation> variations;
  for (const std::string &schedule : fixedSchedules(stream.device()))
    variations.push_back(underSchedule(subject, stream, schedule));
  return variations;
}

Variation conformance::randomVariation(Random &random, const Subject &subject,
                                       tally::Stream &stream,
                                       unsigned mostWorkers) {
  if (isTile(stream))
    return {subject,
            openTileStream(randomMachine(random, subject.signature()))};
  return underSchedule(
      subject, stream,
      randomSchedule(random, {!stream.device().isHost(), mostWorkers}));
}
