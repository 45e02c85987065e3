#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Tiles.h"

#include <bit>

using namespace conformance;

static std::vector<std::string> fixedSchedules(const tally::Device &device) {
  if (device.isHost())
    return {"#tally.schedule<step = [vector 3, unroll 3, loop 4], "
            "edge = [loop 10], groups = 2, finite = true>",
            "#tally.schedule<step = [vector 2, loop 3, unroll 2, loop 4], "
            "edge = [loop 10], groups = 64>"};
  return {
      "#tally.schedule<step = [unroll 2, lane 3, unroll 3, lane 2], "
      "edge = [lane 5, unroll 3, loop 2], workers = 2, groups = 2048, "
      "prefetch = 4096, finite = true, tickets = true>",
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

/// Vector bits first, then the other roles in any order.
static std::string randomLayout(Random &random, unsigned bits, unsigned vector,
                                unsigned lane, unsigned unroll) {
  std::vector<std::string> roles(lane, "lane");
  roles.insert(roles.end(), unroll, "unroll");
  roles.resize(bits - vector, "loop");
  for (size_t i = 1; i < roles.size(); ++i)
    std::swap(roles[i], roles[random.between(0, i)]);
  roles.insert(roles.begin(), vector, "vector");

  std::string text;
  for (const std::string &role : roles)
    text += (text.empty() ? "[" : ", ") + role + " 1";
  return text + "]";
}

static std::string randomSchedule(Random &random, const tally::Device &device,
                                  unsigned mostWorkers) {
  auto powerOfTwo = [&](unsigned mostBits) {
    return std::to_string(1 << random.between(0, mostBits));
  };
  unsigned stepBits = random.pick({10, 10, 10, 11, 11, 12});
  unsigned edgeBits = random.between(10, stepBits);
  unsigned vector =
      device.isHost() ? random.between(0, random.pick({3, 4, 6})) : 0;
  unsigned lane = device.isHost() ? 0 : 5;
  // Compile time grows with the elements that are in flight at once.
  unsigned unroll = random.between(0, vector > 4 ? 0 : vector > 2 ? 1 : 3);

  std::string text = "#tally.schedule<step = ";
  text += randomLayout(random, stepBits, vector, lane, unroll);
  text += ", edge = " +
          randomLayout(random, edgeBits, 0, lane, random.between(0, 2));
  text += ", workers = " +
          powerOfTwo(device.isHost()
                         ? 0
                         : random.pick({2, std::countr_zero(mostWorkers)}));
  text += ", groups = " + powerOfTwo(4);
  for (const char *flag : {", finite = true", ", tickets = true"})
    if (random.between(0, 1))
      text += flag;
  return text + ", grain = " + powerOfTwo(13) + ">";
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
  return underSchedule(subject, stream,
                       randomSchedule(random, stream.device(), mostWorkers));
}
