// Rows of other kinds, with literal answers. These go through the interpreter
// and the harness's own way of finding rows too, and so vouch for both.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/RowKernels.h"

#include <gtest/gtest-spi.h>

using namespace conformance;
using namespace tally;
using enum DType;

using RowResults = std::vector<Arrays>;

static RowResults runBoth(const Subject &subject, Stream &stream,
                          const Scene &scene) {
  expectConforms(subject, stream, scene);
  return run(subject, stream, scene);
}

/// Writes bytes from the lowest address of the first operand, heedless of rows.
static void setBytes(Scene &scene, const std::vector<uint8_t> &bytes) {
  const Region &region = std::get<Region>(scene.operands.front());
  int64_t lowest = region.start;
  for (size_t axis = 0; axis < region.shape.size(); ++axis)
    lowest += std::min<int64_t>(region.strides[axis], 0) *
              static_cast<int64_t>(region.shape[axis] - 1);
  std::ranges::copy(bytes, scene.image.bytes.begin() + lowest);
}

DEVICE_TEST(RowsAnswers, Rule6_AxesAndSegments) {
  Subject argmax("argmax", U8);
  auto find = [&](const Shape &shape, const Scene::Rows &rows,
                  const Layout &layout = {}) {
    Scene scene =
        Scene::ofArrays(argmax.signature(), shape, rows, {.tensors = {layout}});
    setBytes(scene, {1, 5, 2, 8, 7, 3, 9, 4});
    Array indices;
    for (const Arrays &results : runBoth(argmax, stream, scene))
      indices.push_back(results[0][0]);
    return indices;
  };
  EXPECT_EQ(find({2, 4}, Axes{{-1}}), (Array{3, 2}));
  EXPECT_EQ(find({2, 4}, Axes{{0}}), (Array{1, 0, 1, 0}));
  // The rows are 1 5 7 3 and 2 8 9 4, in whichever order the axes are named.
  EXPECT_EQ(find({2, 2, 2}, Axes{{2, 0}}), (Array{2, 2}));
  // The view's rows are 8 4, 2 9, 5 3 and 1 7.
  EXPECT_EQ(find({4, 2}, Whole(), {.innermost = {0}, .flipped = {0}}),
            Array{3});
  EXPECT_EQ(find({2, 4}, Cuts{{1, 3, 3, 6}}), (Array{0, ~uint64_t(0), 0}));
}

DEVICE_TEST(RowsAnswers, Rule6_MembersAreJoinedAsLeaves) {
  // A join gives 10a + b.
  Subject subject(R"(
    tally.kernel @digits(%x: tensor<?xi64>, %init: i64)
        -> (place: tensor<?xi64>, number: i64) {
      %ten = arith.constant 10 : i64
      %place = tally.map (%v = %x : tensor<?xi64>) -> tensor<?xi64> {
        %member = tally.member
        %start = tally.member_start
        %index = tally.index
        %0 = arith.muli %member, %ten : i64
        %1 = arith.addi %0, %start : i64
        %2 = arith.muli %1, %ten : i64
        %3 = arith.addi %2, %index : i64
        tally.yield %3 : i64
      }
      %number = tally.reduce %x init(%init) : tensor<?xi64> {
      ^bb0(%a: i64, %b: i64):
        %shifted = arith.muli %a, %ten : i64
        %c = arith.addi %shifted, %b : i64
        tally.yield %c : i64
      }
      tally.return %place, %number : tensor<?xi64>, i64
    })");
  Scene scene =
      Scene::ofLists(subject.signature(), membersOf({0, 2, 1, 1, 1}), Whole());
  setRow(scene, 0, {{1, 2, 3, 4, 5}, {7000}});
  // With `ab` for a join, this is 7000 (((1 2) (3 4)) 5).
  EXPECT_EQ(runBoth(subject, stream, scene),
            (RowResults{{{100, 101, 222, 333, 444}, {71545}}}));
}

DEVICE_TEST(RowsAnswers, Rule6_MembersKeepTheirNaNs) {
  const Subject subject("scale_check", F32);
  Scene scene = Scene::ofLists(subject.signature(),
                               membersOf({3, 2}, {F16, F32}), Whole());
  uint64_t big = encode(F16, 60000);
  setRow(scene, 0,
         {{0xFC01, 0x7E55, big, 0x7F800123, encode(F32, 60000)},
          {encode(F32, 2)},
          {0},
          {0}});
  EXPECT_EQ(
      runBoth(subject, stream, scene),
      (RowResults{{{0xFC01, 0x7E55, 0x7C00, 0x7F800123, encode(F32, 120000)},
                   {1},
                   {1}}}));
}

DEVICE_TEST(RowsAnswers, Rule6_IntegersWidenByTheirOwnSign) {
  Subject sum("sum", I32);
  Scene scene = Scene::ofLists(sum.signature(),
                               membersOf({1, 1, 1}, {I8, U8, Bool}), Whole());
  setRow(scene, 0, {{0xFE, 0xFE, 0xFE}, {1000}});
  EXPECT_EQ(runBoth(sum, stream, scene), (RowResults{{{1000 - 2 + 254 + 1}}}));
}

DEVICE_TEST(RowsAnswers, Rule6_FloatsRoundToIntegersByTheirOwnSign) {
  Subject subject(R"(
    tally.kernel @rounded(%x: tensor<?xf32>, %value: f32) -> (sum: f32) {
      %rounded = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
        %stored = tally.as_stored %value in "x" : f32
        tally.yield %stored : f32
      }
      %sum = tally.reduce %rounded : tensor<?xf32> {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        tally.yield %c : f32
      }
      tally.return %sum : f32
    })");
  Scene scene =
      Scene::ofLists(subject.signature(), membersOf({1, 1}, {I8, U8}), Each());
  for (auto [value, asI8, asU8] :
       {std::array{-1.5, -1.0, 0.0}, std::array{200.0, 127.0, 200.0}}) {
    for (size_t row : {0, 1})
      setRow(scene, row, {{0}, {encode(F32, value)}});
    EXPECT_EQ(runBoth(subject, stream, scene),
              (RowResults{{{encode(F32, asI8)}}, {{encode(F32, asU8)}}}));
  }
}

TEST(RowsAnswers, Rule8_OnlyAnEdgeOrATierHasVectors) {
  std::shared_ptr<Device> cpu = openCpu();
  std::unique_ptr<Stream> stream = cpu->createStream();
  for (DType dtype : {BF16, F8E5M2, F32})
    for (std::string layouts :
         {"edge = [vector 2]", "edge = [], tiers = [[vector 2]]"}) {
      Subject max = Subject("max", dtype)
                        .withSchedule("#tally.schedule<step = [loop 4], " +
                                      layouts + ">");
      Scene scene = Scene::ofArrays(max.signature(), {3}, Cuts{{0, 3}});
      setRow(scene, 0,
             {{encode(dtype, -2), encode(dtype, 3), encode(dtype, 1)},
              {encode(dtype, -4)}});
      EXPECT_EQ(runBoth(max, *stream, scene),
                (RowResults{{{encode(dtype, 3)}}}));
    }
}

DEVICE_TEST(RowsAnswers, Rule4_EmptyLists) {
  const Subject &scaleCheck = subjectOf(RowKernel::ScaleCheck);
  EXPECT_EQ(runBoth(scaleCheck, stream,
                    Scene::ofLists(scaleCheck.signature(),
                                   membersOf(Array(1000, 0)), Whole())),
            (RowResults{{{}, {0}, {0}}}));
  Subject norm("norm", F32);
  EXPECT_EQ(
      runBoth(norm, stream, Scene::ofLists(norm.signature(), {}, Whole())),
      (RowResults{{{0}}}));
}

DEVICE_TEST(RowsAnswers, Rule9_AScalarBroadcastToThreeByThree) {
  Subject sum("sum", U8);
  Scene scene = Scene::ofArrays(sum.signature(), {3, 3}, Whole(),
                                {.tensors = {{.repeated = {0, 1}}}});
  setBytes(scene, {5});
  EXPECT_EQ(runBoth(sum, stream, scene), (RowResults{{{45}}}));
}

DEVICE_TEST(RowsAnswers, Rule9_AddingATransposeInPlaceIsRefused) {
  Subject add("combine_sum", F32);
  Scene scene = Scene::ofArrays(add.signature(), {3, 3}, Whole(),
                                {.resultsOnArguments = true});
  Random random(9);
  fill(scene, random);
  Region transposed = std::get<Region>(scene.operands[0]);
  std::swap(transposed.strides[0], transposed.strides[1]);
  scene.operands[1] = transposed;
  expectRefused(add, stream, scene, "'b'");
}

DEVICE_TEST(RowsAnswers, Rule9_WritingToARepeatedElementIsRefused) {
  const Subject &subject = subjectOf(RowKernel::ScaleCheck);
  Scene scene = Scene::ofArrays(subject.signature(), {3, 3}, Axes{{1}});
  std::get<Region>(scene.operands[0]).strides = {0, 0};
  expectRefused(subject, stream, scene, "'x'");
}

DEVICE_TEST(RowsAnswers, Rule10_AxesAreInRangeAndDistinct) {
  const Subject &subject = subjectOf(RowKernel::ScaleCheck);
  for (const Axes &axes : {Axes{{1, 2}}, Axes{{1, -3}}, Axes{{1, -1}}})
    expectRefused(subject, stream,
                  Scene::ofArrays(subject.signature(), {3, 3}, axes), "axis");
}

DEVICE_TEST(RowsAnswers, HarnessSeesAWriteInAGap) {
  const Subject &subject = subjectOf(RowKernel::Stages);
  Scene scene = Scene::ofArrays(subject.signature(), {4, 5}, Axes{{1}},
                                {.tensors = {{.step = 2}}});
  StagedScene staged(stream, scene);
  std::get<View>(staged.call.arguments[0]).strides[1] /= 2;
  subject.kernel().launch(stream, staged.call);
  EXPECT_NONFATAL_FAILURE(staged.collect(), "belongs to no result");
}

DEVICE_TEST(RowsAnswers, HarnessSeesRowsInTheWrongPlace) {
  const Subject &subject = subjectOf(RowKernel::Hash);
  Scene scene = Scene::ofArrays(subject.signature(), {4, 4}, Axes{{1}});
  Random random(6);
  fill(scene, random);
  StagedScene staged(stream, scene);
  staged.call.rows = Axes{{0}};
  subject.kernel().launch(stream, staged.call);
  EXPECT_NONFATAL_FAILURE(staged.expectConforms(subject), "in row 0 of 4");
}
