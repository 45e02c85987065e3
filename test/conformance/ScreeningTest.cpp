// Ranked pairs where a worker screens its trips. The best element must be found
// wherever it lies, and ties settled as the combiner settles them.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"

using namespace conformance;
using namespace tally;

/// Past a leaf: two turns of four streams, a trip more, and a part of one.
static constexpr size_t tripsAndRest = 9 * 32 + 7;

static Subject screened(const Subject &subject, unsigned streams) {
  return subject.withSchedule(
      "#tally.schedule<step = [vector 3, unroll 2, loop 5], edge = [vector 3, "
      "loop 7], screen = true, streams = " +
      std::to_string(streams) + ">");
}

TEST(Screening, Rule8_TheBestMayLieAnywhere) {
  std::shared_ptr<Device> cpu = openCpu();
  std::unique_ptr<Stream> stream = cpu->createStream();
  for (DType dtype : {DType::I8, DType::F16, DType::F64}) {
    Subject subject = screened(Subject("argmax", dtype), /*streams=*/4);
    for (size_t best = 0; best < leafSize + tripsAndRest; ++best) {
      Array row(leafSize + tripsAndRest, encode(dtype, -2));
      row[best] = row.back() = encode(dtype, -1);
      ASSERT_EQ(subject.run(*stream, {row}), Arrays{{best}});
    }
  }
}

/// Both zeros, NaNs and the worst value are among them.
static void testEdgeValues(const Program &program) {
  std::shared_ptr<Device> cpu = openCpu();
  std::unique_ptr<Stream> stream = cpu->createStream();
  Random random(program.name);
  Subject subject = screened(Subject(program.text), random.pick({1, 4}));
  Array edges = edgeValues(subject.signature().arguments.front().dtype);
  for (uint64_t common : edges) {
    Array row(leafSize + tripsAndRest, common);
    subject.expectConforms(*stream, subject.sample({row}));
    for (unsigned count = 0; count < 3; ++count) {
      row[random.between(0, row.size() - 1)] = random.pick(edges);
      subject.expectConforms(*stream, subject.sample({row}));
    }
  }
}

static const TestFamily family([] {
  for (const Program &program : corpus())
    if (program.name.starts_with("Rule6_Ranked"))
      addTest("Screening", program.name + "/cpu",
              [&program] { testEdgeValues(program); });
});
