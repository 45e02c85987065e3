// Rows that are found by offsets.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/Lengths.h"
#include "test/conformance/programs/RowKernels.h"

using namespace conformance;
using namespace tally;
using enum RowKernel;

static constexpr std::array offsetTypes = {DType::I32, DType::U32, DType::I64,
                                           DType::U64};

/// `gap` elements lie before the first segment, and after the last.
static void test(Trial &trial, const Array &lengths, uint64_t gap = 0,
                 DType dtype = DType::I64) {
  Cuts cuts = cutsOf(lengths, gap, dtype);
  trial.onArrays({cuts.offsets.back() + gap}, cuts,
                 Style::choose(trial.random));
}

static void testFewOrEmpty(Trial &trial) {
  for (uint64_t gap : {0, 5})
    for (const Array &lengths : std::vector<Array>{
             {}, {0}, {1}, {5}, {3000}, Array(300, 0), {0, 0, 7, 0, 0, 2, 0}})
      test(trial, lengths, gap);
  test(trial, {0, 3, 0}, 9000);
}

static void testAroundPowers(Trial &trial) {
  test(trial, lengthsAroundPowers(trial.random, 8192), 3);
  test(trial, lengthsAroundPowers(trial.random, 256), 5000);
}

/// Work is dealt out in windows of elements, so where a segment starts matters.
static void testWindowEdges(Trial &trial) {
  for (uint64_t window : {256, 1024, 4096, 16384}) {
    test(trial, {window, 0, 0, window, window, 0});
    test(trial, {window - 1, 1, 1, window - 2, 2, window});
    test(trial, {1, window, 0, 2 * window - 1, 0, 1});
    test(trial, {1, window}, window - 1);
  }
}

/// On a GPU, a warp merges up to 128 windows of 4096, and its block any more.
/// The short segments move the start through the block's eight windows.
static void testMergeLimits(Trial &trial) {
  constexpr uint64_t window = 4096, most = 128 * window;
  test(trial, {most, most + 1, 5000, 5 * window, most + window + 1, 3}, 7);
  test(trial, {7 * window, 8 * most + 3 * window + 1});
}

static void testEqualLengths(Trial &trial) {
  for (uint64_t length : {1, 7, 8, 9, 32, 33, 64, 65, 128, 129, 1024, 1025})
    test(trial, Array(9000 / length + 2, length));
}

static void testPareto(Trial &trial) {
  test(trial, paretoLengths(trial.random, 2000, 20000), 1);
}

static void testOffsetTypes(Trial &trial) {
  for (DType dtype : offsetTypes)
    test(trial, lengthsAroundPowers(trial.random, 4096), 3, dtype);
}

static void testLayout(Trial &trial, const Shape &shape, const Style &style) {
  Cuts cuts = cutsOf(lengthsAroundPowers(trial.random, 4096), 3);
  ASSERT_LE(cuts.offsets.back(), countOf(shape));
  trial.onArrays(shape, cuts, style);
}

/// Where offsets do not fall, `clamped` gives the results too. Otherwise it
/// only covers what may be written.
static void testWrongOffsets(Trial &trial, DType dtype, const Offsets &wrong,
                             const Array &clamped, bool hasResults) {
  SCOPED_TRACE(testing::PrintToString(wrong));
  Scene scene =
      Scene::ofArrays(trial.signature(), {9000}, Cuts{clamped, dtype});
  fill(scene, trial.random);
  scene.placeOffsets(Array(wrong.begin(), wrong.end()));
  if (trial.stream.device().isHost()) {
    expectRefused(trial.subject, trial.stream, scene, "offsets");
    return;
  }
  StagedScene staged(trial.stream, scene);
  trial.subject.kernel().launch(trial.stream, staged.call);
  // With no segments, no code runs that could see the one offset.
  if (wrong.size() > 1)
    expectError("offsets", [&] { trial.stream.synchronize(); });
  if (hasResults)
    staged.expectConforms(trial.subject);
  else
    staged.collect();
}

static void testWrongOffsets(Trial &trial) {
  for (DType dtype : offsetTypes) {
    int64_t top = maskOf(dtype) >> 1;
    bool isSigned = kindOf(dtype) == DTypeKind::Signed;
    auto test = [&](const Offsets &wrong, const Array &clamped,
                    bool hasResults) {
      testWrongOffsets(trial, dtype, wrong, clamped, hasResults);
    };
    test({0, 5, 9001}, {0, 5, 9000}, true);
    test({3, 5000, 20000, top}, {3, 5000, 9000, 9000}, true);
    test({9001, 9001}, {9000, 9000}, true);
    test({9001}, {9000}, true);
    test({-1, 5, 9000}, {0, 5, 9000}, isSigned);
    test({-top - 1, -7, 5, 9000}, {0, 0, 5, 9000}, isSigned);
    test({0, 6, 5, 9000}, {0, 0, 0, 9000}, false);
    test({9000, 0, 9000, 0, 9000}, {0, 0, 0, 0, 9000}, false);
    test({0, top, -1, 8000}, {0, 0, 0, 9000}, false);
  }
  // The error is reported once, and the stream goes on.
  test(trial, {5, 0, 2000});
}

static const TestFamily family([] {
  const std::string suite = "RowsSegments";
  addRowTests(suite, "Rule6_FewOrEmpty", rowKernels, testFewOrEmpty);
  addRowTests(suite, "Rule6_AroundPowers", rowKernels, testAroundPowers);
  addRowTests(suite, "Rule6_WindowEdges", {Hash, Stages}, testWindowEdges);
  addRowTests(suite, "Rule6_EqualLengths", {Hash, ScaleCheck, Map},
              testEqualLengths);
  addRowTests(suite, "Rule6_Pareto", {Hash, Argmax, ScaleCheck, Stages},
              testPareto);
  addRowTests(suite, "Rule6_OffsetTypes", {Hash}, testOffsetTypes);
  addRowTests(suite, "Rule10_WrongOffsets", {Hash, Stages},
              [](Trial &trial) { testWrongOffsets(trial); });

  addRowTests("RowsLarge", "Rule6_FewHugeSegments", {Hash, ScaleCheck, Stages},
              [](Trial &trial) { test(trial, {131073, 0, 3, 70001}, 11); });
  addRowTests("RowsLarge", "Rule6_MergeLimits", {Hash}, testMergeLimits);
  addRowTests("RowsLarge", "Rule6_TinySegments", {Hash, Stages},
              [](Trial &trial) {
                test(trial, tinyLengths(trial.random, 200000, 5), 2);
              });

  addRowTests("Huge", "Rule6_ManyLongSegments", {ByteHash}, [](Trial &trial) {
    test(trial, repeatedLengths(trial.random), 1);
  });

  auto addLayout = [&](const std::string &name, const RowKernels &kernels,
                       const Shape &shape, const Style &style) {
    addRowTests(suite, "Rule9_" + name, kernels,
                [=](Trial &trial) { testLayout(trial, shape, style); });
  };
  addLayout("Flipped", {Hash, Stages}, {25000},
            {.tensors = {{.flipped = {0}, .step = 2}}});
  addLayout("Transposed", {Hash, Map}, {100, 250},
            {.tensors = {{.innermost = {1, 0}}, {.broadcast = {0}}}});
  addLayout("OneByteIn", {Hash, ScaleCheck}, {25000},
            {.tensors = {{.start = Start::OneByteIn}},
             .scalars = Scalars::PerRow,
             .perRow = {.flipped = {0}, .step = 3, .start = Start::OneByteIn}});
});
