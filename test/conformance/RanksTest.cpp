// Rows that are spread over ranks give the results of one launch.

#include "test/conformance/harness/Ranks.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/RowKernels.h"

using namespace conformance;
using namespace tally;
using enum DType;

namespace {

/// A kernel on a device, and one way to spread its scenes over ranks.
struct Spread {
  void run(Scene scene) {
    // One NaN or huge value would hide most errors of a sum.
    constexpr std::array benign = {Flavour::Wide};
    fill(scene, random, benign);
    expectConforms(subject, stream, scene, random);
    fill(scene, random);
    expectConforms(subject, stream, scene, random);
  }
  void onArrays(const Shape &shape, const Scene::Rows &rows,
                const Style &style) {
    run(Scene::ofArrays(subject.signature(), shape, rows, style));
  }
  void onLists(const std::vector<MemberStyle> &members, const Scene::Rows &rows,
               const Style &style) {
    run(Scene::ofLists(subject.signature(), members, rows, style));
  }

  const Subject &subject;
  Stream &stream;
  Random random;
  decltype(&expectConformsWhenCut) expectConforms;
};

/// A name in the corpus or, with an element type, in the library.
struct Source {
  std::string name;
  std::optional<DType> dtype = std::nullopt;
};

} // namespace

/// Tests share it, and so the code that it has compiled.
static const Subject &subjectOf(const Source &source) {
  // Never destroyed: its code must not be unloaded after the driver has gone.
  static auto &subjects = *new std::map<std::string, Subject>();
  if (!subjects.contains(source.name))
    subjects.emplace(source.name, source.dtype
                                      ? Subject(source.name, *source.dtype)
                                      : Subject(corpusText(source.name)));
  return subjects.at(source.name);
}

static void addTests(const std::string &name,
                     decltype(Spread::expectConforms) expectConforms,
                     void (*body)(Spread &), const std::vector<Source> &all) {
  for (const Source &source : all) {
    std::string fullName = "Rule12_" + name + "_" +
                           source.name.substr(source.name.starts_with("Rule")
                                                  ? source.name.find('_') + 1
                                                  : 0);
    addDeviceTest("Ranks", fullName, [=](Stream &stream) {
      Spread spread{subjectOf(source), stream, Random(fullName),
                    expectConforms};
      body(spread);
    });
  }
}

static void oneRow(Spread &spread) {
  for (uint64_t length : {0, 1, 2, 45, 1023, 1024, 1025, 2500, 8192, 13319})
    spread.onArrays({length}, Whole(), Style::choose(spread.random));
}

static void oneStridedRow(Spread &spread) {
  spread.onArrays({3000}, Whole(), {.tensors = {{.flipped = {0}, .step = 3}}});
  spread.onArrays({150, 37}, Whole(), {.tensors = {{.innermost = {0}}}});
}

static void overAxes(Spread &spread) {
  // The second tensor is a weight that all rows share.
  std::vector<Layout> layouts = {{}, {.broadcast = {0}}};
  for (bool keepDims : {false, true}) {
    Style perRow{.tensors = layouts,
                 .scalars = Scalars::PerRow,
                 .keepDims = keepDims,
                 .resultsOnArguments = keepDims};
    spread.onArrays({3, 2501}, Axes{{-1}}, perRow);
  }
  spread.onArrays({3, 0}, Axes{{1}}, {});
  spread.onArrays({0, 50}, Axes{{1}}, {});
}

static void overOuterAxes(Spread &spread) {
  spread.onArrays({1501, 3}, Axes{{0}}, {.scalars = Scalars::InMemory});
  spread.onArrays({2, 41, 3, 37}, Axes{{3, 1}}, {.scalars = Scalars::PerRow});
}

static void wholeLists(Spread &spread) {
  for (const Array &lengths :
       Arrays{{}, {0, 0}, {2500}, {5, 0, 1024, 3001, 0, 0, 1, 40, 2049}})
    spread.onLists(membersOf(lengths), Whole(), Style::choose(spread.random));
}

static void stridedLists(Spread &spread) {
  spread.onLists({{.shape = {70, 33}, .tensors = {{.innermost = {0}}}},
                  {.shape = {9}},
                  {.shape = {1200}, .tensors = {{.step = 2}}}},
                 Whole(), {});
}

static void mixedLists(Spread &spread) {
  spread.onLists(membersOf({1100, 0, 3, 2500, 70},
                           typesOn(spread.stream, {F16, F32, BF16})),
                 Whole(), {});
}

static void eachMember(Spread &spread) {
  for (const Array &lengths : Arrays{{}, {1500}, {5, 0, 3001, 1024}})
    spread.onLists(membersOf(lengths), Each(), {.scalars = Scalars::PerRow});
}

static const TestFamily family([] {
  Source hash{"Rule6_RowFacts"}, stages{"Rule4_ThreeStages"},
      captured{"Rule4_CapturedScalars"}, nans{"Rule7_NaNThroughJoins"},
      exact{"Rule12_ExactInAnyOrder"}, clip{"unscale_clip", F32},
      argmax{"argmax", F32}, scale{"scale_check", F16};
  auto *cut = expectConformsWhenCut;
  addTests("AnyCut", cut, oneRow,
           {hash,
            stages,
            captured,
            nans,
            argmax,
            scale,
            {"health", F32},
            {"var", F64},
            {"Rule5_OperandOrder_i8"},
            {"Rule6_IndexOrNone_maxsi"},
            {"Rule6_IndexAsNumber"},
            {"Rule6_IndexWritten"},
            {"Rule6_PlainMap"},
            {"softmax"}});
  addTests("CutStrided", cut, oneStridedRow, {hash, exact});
  addTests("CutAxis", cut, overAxes, {hash, captured, stages, {"rms_norm"}});
  addTests("CutOuterAxes", cut, overOuterAxes, {hash});
  addTests("CutLists", cut, wholeLists, {hash, exact, clip});
  addTests("CutStridedLists", cut, stridedLists, {hash});
  addTests("CutMixedLists", cut, mixedLists, {clip, nans});
  addTests("CutEach", cut, eachMember, {hash, captured, exact});

  auto *sharded = expectConformsWhenSharded;
  addTests("Sharded", sharded, oneRow, {exact, argmax});
  addTests("ShardedAxis", sharded, overAxes, {exact});
  addTests("ShardedLists", sharded, wholeLists, {exact, scale});
});
