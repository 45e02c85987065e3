// The random cases reach what they should, and a failure among them shrinks.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/ir/Census.h"
#include "test/conformance/programs/RandomProgram.h"
#include "test/conformance/random/Shrink.h"

#include <algorithm>
#include <cmath>
#include <regex>

using namespace conformance;
using namespace tally;

static std::vector<std::string> programs(unsigned count, Types types) {
  std::vector<std::string> texts;
  texts.reserve(count);
  for (unsigned seed = 0; seed < count; ++seed)
    texts.push_back(randomProgram(seed, types).text);
  return texts;
}

static bool has(const std::string &text, const std::string &words) {
  return text.find(words) != std::string::npos;
}

static void expectSomeHave(const std::vector<std::string> &texts,
                           const std::vector<std::string> &phrases) {
  for (const std::string &phrase : phrases)
    EXPECT_TRUE(std::ranges::any_of(texts, [&](const std::string &text) {
      return has(text, phrase);
    })) << phrase;
}

TEST(Generator, ReachesEveryOpAtEveryType) {
  std::set<std::string> admitted = admittedOps();
  std::set<std::string> reached = liveOps(programs(20000, scalarTypes));
  for (const std::string &op : admitted)
    EXPECT_TRUE(reached.contains(op)) << op;
  // Or the census might have found nothing.
  std::regex onRows(R"(tally\.(map|reduce|check) .*)");
  for (const std::string &op : reached)
    EXPECT_TRUE(admitted.contains(op) || std::regex_match(op, onRows)) << op;
  RecordProperty("admitted", admitted.size());
}

TEST(Generator, QuickSeedsReachEveryOp) {
  std::vector<std::string> texts = programs(quickSeeds, scalarTypes);
  std::set<std::string> reached = liveOps(texts);
  for (const std::string &op : admittedOps()) {
    std::string name = op.substr(0, op.find(' ') + 1);
    auto next = reached.lower_bound(name);
    EXPECT_TRUE(next != reached.end() && next->starts_with(name)) << name;
  }
  std::set<std::string> heads;
  for (const ScalarOp &op : scalarOps())
    heads.insert(op.head + " %");
  expectSomeHave(texts, {heads.begin(), heads.end()});
  expectSomeHave(texts, {"tally.check nan ", "tally.check inf ",
                         "tally.check nan_or_inf ", "init(", "in_place",
                         "> unsigned", "nonnegative", "tally.map ()", "-> ()"});
}

// A refusal would pass for a right answer.
TEST(Generator, TileProgramsHaveOnlyTileTypes) {
  for (const std::string &text : programs(quickSeeds, tileTypes))
    for (const char *type : {"f64", "bf16", "f8E"})
      ASSERT_FALSE(has(text, type)) << text;
}

static VariantKey firstKeyOf(const Case &drawn) {
  BoundCall bound = bindFirstCall(drawn);
  unsigned rank = bound.form.rowRank;
  return {bound.form, classifySizes(bound.form, bound.rows, bound.count,
                                    rank == 0 ? 1 : bound.extents[rank - 1])};
}

TEST(Generator, QuickSeedsReachEveryFormAndSetting) {
  std::set<std::pair<RowKind, Alignment>> kinds;
  std::set<Stepping> steppings;
  unsigned deep = 0, mixed = 0, floatFlags = 0;
  std::vector<std::string> schedules;
  for (unsigned seed = 0; seed < quickSeeds; ++seed) {
    Case drawn = randomCase(seed, seed % 2 ? Target::Gpu : Target::Cpu);
    RowForm form = firstKeyOf(drawn).form;
    kinds.emplace(form.kind, form.alignment);
    steppings.insert(form.steppings.begin(), form.steppings.end());
    deep += form.rowRank > 1 && form.elementRank > 1;
    mixed += form.mixes.size() > 1;
    floatFlags += !form.floatFlags.empty();
    schedules.push_back(drawn.schedule);
  }
  // Segments are never aligned for vectors.
  EXPECT_EQ(kinds.size(), 4 * 3 - 1);
  EXPECT_EQ(steppings.size(), 3);
  EXPECT_GT(std::min({deep, mixed, floatFlags}), 0);
  expectSomeHave(schedules,
                 {"step = [vector", "edge = [vector", "workers", "groups",
                  "grain", "prefetch", "rows = [vector", "rows = [lane",
                  "rows = [worker", "tiers", "weight", "finite", "relay",
                  "streams", "bypass", "screen"});
}

// Without a GPU, this is all that its cases get.
static const TestFamily family([] {
  constexpr unsigned each = 10;
  for (unsigned first = 0; first < 100; first += each)
    addTest("Generator", "GpuCasesCompile" + std::to_string(first), [first] {
      for (unsigned seed = first; seed < first + each; ++seed) {
        Case drawn = randomCase(seed, Target::Gpu);
        SCOPED_TRACE(drawn.text + drawn.schedule);
        Kernel kernel = withSchedule(
            Kernel::fromSource(drawn.text, "random.mlir"), drawn.schedule);
        EXPECT_NO_THROW(
            emitVariant(kernel, "sm_90", Format::Assembly, firstKeyOf(drawn)))
            << "seed " << seed;
      }
    });
});

// A result that is 0, NaN or Inf whatever the compiler does would test nothing.
TEST(Generator, ResultsDoNotCollapse) {
  unsigned results = 0, collapsed = 0;
  for (const std::string &text : programs(200, scalarTypes)) {
    Subject subject(text);
    Random random(text);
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

TEST(Generator, AFailureShrinks) {
  std::shared_ptr<Device> cpu = openCpu();
  std::unique_ptr<Stream> stream = cpu->createStream();
  Rig rig = {*stream, [](const std::string &text) {
               return std::regex_replace(text, std::regex("arith.subf"),
                                         "arith.addf");
             }};
  unsigned shrunk = 0;
  for (unsigned seed = 0; seed < quickSeeds && shrunk < 3; ++seed) {
    Case drawn = randomCase(seed, Target::Cpu);
    if (!has(drawn.text, "arith.subf") || drawn.text.size() < 1500)
      continue;
    std::optional<Failure> failure = findFailure(drawn, rig);
    if (!failure)
      continue;
    ++shrunk;
    Failure small = shrink(*failure, rig);
    std::string report = small.describe();
    SCOPED_TRACE(report);
    EXPECT_TRUE(has(report, "arith.subf"));
    EXPECT_TRUE(has(report, ", not "));
    EXPECT_LE(std::ranges::count(report, '\n'), 30);
    EXPECT_LE(small.scene.image.bytes.size(), 4096);
    EXPECT_TRUE(Runner(small.failing, rig).run(small.scene));
    EXPECT_FALSE(Runner(small.failing, {*stream}).run(small.scene));
  }
  EXPECT_EQ(shrunk, 3);
}
