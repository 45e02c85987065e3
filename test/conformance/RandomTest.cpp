// Seeded random programs against the interpreter.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/harness/Tiles.h"
#include "test/conformance/programs/RandomProgram.h"
#include "test/conformance/programs/ScalarOps.h"

#include <algorithm>
#include <cmath>

using namespace conformance;
using namespace tally;

static constexpr unsigned programCount = 200;
/// With more, the largest state, nine 64-bit fields, outgrows shared memory.
static constexpr unsigned mostWorkers = 16;

static void testProgram(Stream &stream, unsigned seed) {
  std::string text = randomProgram(seed, typesOf(stream.device()));
  SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + text);
  Subject subject(text);
  Random random(text);
  std::vector<Sample> samples = {
      subject.sample(random, random.between(0, 2), Flavour::Special),
      subject.sample(random, random.between(3, 70), Flavour::Special),
      subject.sample(random, random.between(1000, 3000), random.pick(flavours)),
      subject.sample(random, random.between(4096, 12000),
                     random.pick({Flavour::Tame, Flavour::Wide}))};
  std::vector<Variation> variations = {
      plainVariation(subject, stream),
      randomVariation(random, subject, stream, mostWorkers)};
  if (isTile(stream))
    expectConformsWhenMapped(subject, samples[random.between(1, 3)], random);
  else
    variations.push_back(randomVariation(random, subject, stream, mostWorkers));
  for (const Variation &variation : variations) {
    // One start for each schedule, since each may compile another variant.
    Start start = random.oneIn(2) ? Start::Aligned : random.pick(starts);
    for (const Sample &sample : samples)
      variation.subject.expectConforms(*variation.stream, sample,
                                       Placement::choose(random, start));
  }
}

static const TestFamily family([] {
  for (unsigned seed = 0; seed < programCount; ++seed)
    addDeviceTest("Random", "Rule7_Seed" + std::to_string(seed),
                  [seed](Stream &stream) { testProgram(stream, seed); });
});

TEST(Random, ProgramsUseEveryOp) {
  std::string all;
  for (unsigned seed = 0; seed < programCount; ++seed)
    all += randomProgram(seed, scalarTypes);
  std::vector<std::string> words = {
      "tally.index", "tally.length", "tally.check", "tally.reduce", "init(",
      "in_place",    "saturate",     "f8E4M3FN",    "f8E5M2"};
  for (const ScalarOp &op : scalarOps())
    words.push_back(op.head.substr(0, op.head.find(' ')) + " ");
  for (const std::string &word : words)
    ASSERT_NE(all.find(word), std::string::npos) << word;
}

// A refusal passes as a test, so it must not stand in for any of these.
TEST(Random, TileProgramsHaveOnlyTileTypes) {
  for (unsigned seed = 0; seed < programCount; ++seed)
    for (const char *type : {"f64", "bf16", "f8E"})
      ASSERT_EQ(randomProgram(seed, tileTypes).find(type), std::string::npos)
          << seed;
}

// A result that is 0, NaN or Inf whatever the compiler does would test nothing.
TEST(Random, ResultsDoNotCollapse) {
  unsigned results = 0, collapsed = 0;
  for (unsigned seed = 0; seed < programCount; ++seed) {
    Subject subject(randomProgram(seed, scalarTypes));
    Random random(seed);
    Sample sample = subject.sample(random, 1100, Flavour::Wide);
    for (size_t i = 0; i < sample.expected.size(); ++i) {
      DType dtype = subject.signature().results[i].dtype;
      if (dtype == DType::Bool)
        continue;
      ++results;
      collapsed += std::ranges::none_of(sample.expected[i], [&](uint64_t bits) {
        return std::isnormal(decode(dtype, bits));
      });
    }
  }
  EXPECT_LT(collapsed, results / 5);
}
