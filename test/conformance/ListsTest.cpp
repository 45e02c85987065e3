// Lists of tensors, with results for each and for the whole.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Tiles.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/Lengths.h"
#include "test/conformance/programs/RowKernels.h"

#include <list>

using namespace conformance;
using namespace tally;
using enum RowKernel;
using enum DType;

static void test(Trial &trial, const Scene::Rows &rows, const Array &lengths) {
  trial.onLists(membersOf(lengths), rows, Style::choose(trial.random));
}

static void testFewOrEmpty(Trial &trial, const Scene::Rows &rows) {
  for (const Array &lengths : std::vector<Array>{
           {}, {0}, {1}, {3000}, {0, 5}, {5, 0}, {0, 0, 7, 0, 0, 2, 0, 1, 1}})
    test(trial, rows, lengths);
  test(trial, rows, Array(1000, 0));
}

static void testAroundPowers(Trial &trial, const Scene::Rows &rows) {
  test(trial, rows, lengthsAroundPowers(trial.random, 4096));
}

static void testLongAndShort(Trial &trial, const Scene::Rows &rows) {
  test(trial, rows, {3, 70001, 0, 8192, 768, 16385, 1});
  test(trial, rows, paretoLengths(trial.random, 1100, 9000));
}

/// With more members than windows, a group merges several in turn.
static void testMergeTurns(Trial &trial, const Scene::Rows &rows) {
  Array lengths(40, 0);
  for (size_t member = 0; member < lengths.size(); member += 4)
    lengths[member] = 2049;
  test(trial, rows, lengths);
}

/// On a GPU, eight warps merge 128 windows of 2048 each in one step.
static void testMergeLimits(Trial &trial, const Scene::Rows &rows) {
  constexpr uint64_t most = uint64_t{128} * 2048;
  test(trial, rows, {most, 5, most + 1, 8 * most + 1});
}

static void testLayouts(Trial &trial, const Scene::Rows &rows,
                        const std::vector<MemberStyle> &kinds) {
  std::vector<MemberStyle> members;
  for (unsigned i = 0; i < 3; ++i)
    members.insert(members.begin() + trial.random.between(0, members.size()),
                   kinds.begin(), kinds.end());
  trial.onLists(members, rows, Style::choose(trial.random));
}

static void testMisaligned(Trial &trial, const Scene::Rows &rows) {
  for (Start start : {Start::OneElementIn, Start::OneByteIn})
    testLayouts(trial, rows,
                {{{4100}},
                 {{5001}, {}, {{.start = start}}},
                 {{3, 11}, {}, {{}, {.start = start}}}});
}

static void testStrided(Trial &trial, const Scene::Rows &rows) {
  testLayouts(trial, rows,
              {{{}},
               {{4, 0, 3}},
               {{2100}},
               {{5000}, {}, {{.flipped = {0}}, {.step = 3}}},
               {{37, 41}, {}, {{.innermost = {1, 0}}, {.broadcast = {0}}}},
               {{3, 5, 7}, {}, {{.padding = 4}, {.repeated = {1}}}}});
}

/// Each call's table of members must outlast the next call's.
static void testNewAddresses(Trial &trial, const Scene::Rows &rows) {
  std::list<Scene> scenes;
  std::list<StagedScene> calls;
  for (unsigned i = 0; i < 40; ++i) {
    Array lengths =
        i % 2 ? Array{5, 0, 1500, 33} : tinyLengths(trial.random, 10 * i, 20);
    scenes.push_back(
        Scene::ofLists(trial.signature(), membersOf(lengths), rows));
    fill(scenes.back(), trial.random);
    calls.emplace_back(trial.stream, scenes.back());
  }
  for (const StagedScene &staged : calls)
    trial.subject.kernel().launch(trial.stream, staged.call);
  for (const StagedScene &staged : calls)
    staged.expectConforms(trial.subject);
}

static void testManyMembers(Trial &trial, const Scene::Rows &rows) {
  Array lengths = tinyLengths(trial.random, 100'000, 2);
  lengths[70'000] = 9000;
  Scene scene = Scene::ofLists(trial.signature(), membersOf(lengths), rows);
  fill(scene, trial.random);
  expectConforms(trial.subject, trial.stream, scene);
}

static void testLaunches(Stream &stream, const Scene::Rows &rows) {
  const Subject &subject = subjectOf(Stages);
  auto launchesFor = [&](size_t members) {
    Array lengths = {1, 0, 70000};
    lengths.resize(members, 1);
    Scene scene = Scene::ofLists(subject.signature(), membersOf(lengths), rows);
    return subject.kernel()
        .costOf(stream, StagedScene(stream, scene).call)
        .launches;
  };
  EXPECT_EQ(launchesFor(100'000), launchesFor(3));
}

static void testMixed(Stream &stream, const Scene::Rows &rows,
                      const Subject &subject, const std::vector<DType> &types) {
  Trial trial = {subject, stream, Random(subject.signature().name)};
  Array lengths = lengthsAroundPowers(trial.random, 512);
  lengths.insert(lengths.end(), types.size(), 4500);
  trial.onLists(membersOf(lengths, typesOn(stream, types)), rows,
                Style::choose(trial.random));
}

static void testMixedOperands(Stream &stream, const Scene::Rows &rows) {
  Subject subject(corpusText("Rule6_AsStored"));
  Trial trial = {subject, stream, Random(6)};
  DType other = isTile(stream) ? F16 : BF16;
  testLayouts(trial, rows,
              {{{1100}},
               {{4100}, {F16, F32, F32}},
               {{33}, {F32, F16, other}},
               {{300}, {other, F16, F16}}});
}

static void addTests(const std::string &kind, const Scene::Rows &rows) {
  auto add = [&](const std::string &suite, const std::string &name,
                 const RowKernels &kernels, auto body) {
    addRowTests(suite, name + "_" + kind, kernels,
                [=](Trial &trial) { body(trial, rows); });
  };
  const std::string suite = "RowsLists";
  add(suite, "Rule6_FewOrEmpty", rowKernels, testFewOrEmpty);
  add(suite, "Rule6_AroundPowers", rowKernels, testAroundPowers);
  add(suite, "Rule6_LongAndShort", {Hash, Stages}, testLongAndShort);
  add(suite, "Rule6_LongAndShort_InTurns", {Hash}, testMergeTurns);
  add("RowsLarge", "Rule6_MergeLimits", {Hash}, testMergeLimits);
  add(suite, "Rule6_NewAddresses", {Hash, ScaleCheck}, testNewAddresses);
  add(suite, "Rule9_Misaligned", {Hash, Map, ScaleCheck}, testMisaligned);
  add(suite, "Rule9_Strided", {Hash, Map, Stages}, testStrided);
  add("RowsLarge", "Rule6_ManyMembers", {Hash, Stages}, testManyMembers);

  addDeviceTest(
      suite, "Rule6_LaunchesDoNotGrow_" + kind,
      [=](Stream &stream) { testLaunches(stream, rows); }, Tiles::LeftOut);

  auto addMixed = [&](const std::string &name, DType dtype,
                      const std::vector<DType> &types) {
    addDeviceTest(
        suite,
        "Rule6_Mixed_" + kind + "_" + name + "_" + std::string(nameOf(dtype)),
        [=](Stream &stream) { testMixed(stream, rows, {name, dtype}, types); });
  };
  addMixed("scale_check", F32, {F16, BF16, F32});
  addMixed("scale_check", F16, {F8E4M3FN, F8E5M2, F16});
  addMixed("unscale_clip", F32, {F16, BF16, F32});
  addMixed("sum", F64, {F16, F32, F64});
  addMixed("argmax", F32, {BF16, F16});
  addMixed("sum", I32, {Bool, I8, U8, U16, I32});
  if (std::holds_alternative<Each>(rows))
    addMixed("health", F32, {Bool, U8, I16, F16});
  addDeviceTest(suite, "Rule6_MixedOperands_" + kind,
                [=](Stream &stream) { testMixedOperands(stream, rows); });
}

static const TestFamily family([] {
  addTests("Each", Each());
  addTests("Whole", Whole());
  addRowTests("Huge", "Rule6_ManyLongMembers", {ByteHash}, [](Trial &trial) {
    test(trial, Each(), repeatedLengths(trial.random));
  });
});
