// Ranked pairs where a worker screens its trips. The best element must be found
// wherever it lies, and ties settled as the combiner settles them.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"

using namespace conformance;
using namespace tally;

/// Past a leaf. On the CPU: two turns of four streams, a trip more, and a part
/// of one. On a GPU: a turn, and a part of one.
static constexpr size_t tripsAndRest = 9 * 32 + 7;

static Subject screened(const Subject &subject, const Stream &stream,
                        unsigned streams) {
  std::string layouts =
      stream.device().isHost()
          ? "step = [vector 3, unroll 2, loop 5], edge = [vector 3, loop 7]"
          : "step = [unroll 2, lane 5, unroll 1, loop 2], edge = [lane 5, loop "
            "5]";
  return subject.withSchedule(
      "#tally.schedule<" + layouts +
      ", screen = true, streams = " + std::to_string(streams) + ">");
}

static void testEveryPlace(Stream &stream) {
  for (DType dtype : {DType::I8, DType::F16, DType::F64}) {
    Subject subject = screened(Subject("argmax", dtype), stream, /*streams=*/4);
    for (size_t best = 0; best < leafSize + tripsAndRest; ++best) {
      Array row(leafSize + tripsAndRest, encode(dtype, -2));
      row[best] = row.back() = encode(dtype, -1);
      ASSERT_EQ(subject.run(stream, {row}), Arrays{{best}});
    }
  }
}

/// Both zeros, NaNs and the worst value are among them. With the target's own
/// schedule, the row has several workers, and leaves several edges.
static void testEdgeValues(Stream &stream, const Program &program) {
  Random random(program.name);
  Subject plain(program.text);
  Array edges = edgeValues(plain.signature().arguments.front().dtype);
  for (const auto &[subject, leaves] :
       {std::pair(screened(plain, stream, random.pick({1, 4})), 1), {plain, 9}})
    for (uint64_t common : edges) {
      Array row(leaves * leafSize + tripsAndRest, common);
      if (leaves == 1)
        subject.expectConforms(stream, subject.sample({row}));
      for (unsigned count = 0; count < (leaves == 1 ? 3 : 1); ++count) {
        row[random.between(0, row.size() - 1)] = random.pick(edges);
        subject.expectConforms(stream, subject.sample({row}));
      }
    }
}

static const TestFamily family([] {
  addDeviceTest("Screening", "Rule8_TheBestMayLieAnywhere", testEveryPlace,
                Tiles::LeftOut);
  for (const Program &program : corpus())
    if (program.name.starts_with("Rule6_Ranked"))
      addDeviceTest(
          "Screening", program.name,
          [&program](Stream &stream) { testEdgeValues(stream, program); },
          Tiles::LeftOut);
});
