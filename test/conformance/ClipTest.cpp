// `unscale_clip`, against literal answers and a model in long double.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/Lengths.h"
#include "test/conformance/programs/RowKernels.h"

#include <cmath>

using namespace conformance;
using namespace tally;
using enum DType;

/// A tensor, and an element in it.
using Position = std::pair<int64_t, int64_t>;
static constexpr Position nowhere = {-1, -1};

namespace {

struct Tensor {
  DType dtype;
  Array bits;
};

struct Clipped {
  /// All the tensors, one after the other.
  Array x;
  bool found = false;
  long double norm = 0;
  Position bad = nowhere;
};

/// The kernel at one element type.
class Clip {
public:
  Clip(Stream &stream, DType dtype)
      : stream(stream), subject("unscale_clip", dtype),
        accumulator(dtype == F64 ? F64 : F32) {}

  Scene sceneOf(const std::vector<Tensor> &tensors, double invScale,
                double maxNorm) const;
  /// Expects two passes, and holds the interpreter to the same results.
  Clipped operator()(const std::vector<Tensor> &tensors, double invScale,
                     double maxNorm) const;
  /// Expects `found`, and every bit of the tensors as it was.
  Clipped expectFound(const std::vector<Tensor> &tensors, double invScale,
                      double maxNorm) const;

  Stream &stream;
  const Subject subject;
  const DType accumulator;
  Scalars scalars = Scalars::ByValue;
};

} // namespace

static Tensor tensorOf(DType dtype, const std::vector<double> &values) {
  return {dtype, encodeAll(dtype, values)};
}

static Array concatenate(const std::vector<Tensor> &tensors) {
  Array all;
  for (const Tensor &tensor : tensors)
    all.insert(all.end(), tensor.bits.begin(), tensor.bits.end());
  return all;
}

Scene Clip::sceneOf(const std::vector<Tensor> &tensors, double invScale,
                    double maxNorm) const {
  std::vector<MemberStyle> members;
  members.reserve(tensors.size());
  for (const Tensor &tensor : tensors)
    members.push_back({{tensor.bits.size()}, {tensor.dtype}});
  Scene scene = Scene::ofLists(subject.signature(), members, Whole(),
                               {.scalars = scalars});
  setRow(scene, 0,
         {concatenate(tensors),
          {encode(accumulator, invScale)},
          {encode(accumulator, maxNorm)}});
  return scene;
}

Clipped Clip::operator()(const std::vector<Tensor> &tensors, double invScale,
                         double maxNorm) const {
  Scene scene = sceneOf(tensors, invScale, maxNorm);
  StagedScene staged(stream, scene);
  subject.kernel().launch(stream, staged.call);
  staged.expectConforms(subject);
  staged.expectPasses(subject, 2);
  Arrays results = staged.collect().front();
  return {results[0],
          results[1][0] != 0,
          decode(accumulator, results[2][0]),
          {results[3][0], results[4][0]}};
}

Clipped Clip::expectFound(const std::vector<Tensor> &tensors, double invScale,
                          double maxNorm) const {
  Clipped clipped = (*this)(tensors, invScale, maxNorm);
  EXPECT_TRUE(clipped.found);
  EXPECT_EQ(clipped.x, concatenate(tensors));
  return clipped;
}

DEVICE_TEST(RowsClip, Rule11_NoElements) {
  Clip clip(stream, F32);
  for (size_t count : {0, 1000}) {
    Clipped clipped = clip(std::vector(count, Tensor{F32, {}}), 0.5, 1);
    EXPECT_FALSE(clipped.found);
    EXPECT_EQ(clipped.norm, 0);
    EXPECT_EQ(clipped.bad, nowhere);
  }
}

DEVICE_TEST(RowsClip, Rule11_ClipsOnlyAboveTheLimit) {
  Clip clip(stream, F32);
  std::vector tensors = {tensorOf(F32, {-3072}), tensorOf(F32, {0, 4096})};
  Clipped kept = clip(tensors, 0x1p-4, 321);
  EXPECT_EQ(kept.norm, 320);
  EXPECT_EQ(kept.x, encodeAll(F32, {-192, 0, 256}));
  EXPECT_EQ(clip(tensors, 0x1p-4, 80).x, encodeAll(F32, {-48, 0, 64}));
  EXPECT_EQ(clip(tensors, 0x1p-4, 0).x, encodeAll(F32, {-0.0, 0, 0}));
}

DEVICE_TEST(RowsClip, Rule11_LargeValuesHaveAFiniteNorm) {
  Clipped clipped =
      Clip(stream, F32)({tensorOf(F32, std::vector(100, 1e20))}, 1, 1);
  EXPECT_FALSE(clipped.found);
  EXPECT_NEAR(clipped.norm, 1e21, 1e15);
  for (uint64_t bits : clipped.x)
    ASSERT_NEAR(decode(F32, bits), 0.1, 1e-7);
}

DEVICE_TEST(RowsClip, Rule11_ZerosAndInfinities) {
  Clip clip(stream, F32);
  Tensor zeros = tensorOf(F32, {0, -0.0, 0});
  for (double maxNorm : {0.0, 1.0, HUGE_VAL}) {
    Clipped clipped = clip({zeros}, 2, maxNorm);
    EXPECT_FALSE(clipped.found);
    EXPECT_EQ(clipped.x, zeros.bits);
  }
  EXPECT_EQ(clip.expectFound({tensorOf(F32, {2, INFINITY})}, 1, 1).bad,
            Position(0, 1));
  // No element is to blame for this one.
  Clipped clipped =
      clip.expectFound({tensorOf(F32, {3e38, 3e38})}, 1, INFINITY);
  EXPECT_EQ(clipped.norm, INFINITY);
  EXPECT_EQ(clipped.bad, nowhere);
}

DEVICE_TEST(RowsClip, Rule11_NamesTheFirstBadElement) {
  Clip clip(stream, F32);
  Tensor none = {F16, {}}, halves = tensorOf(F16, std::vector(9000, 1.5));
  std::vector tensors = {none, tensorOf(F32, {1e6, 2}), none, halves,
                         Tensor{F32, {0xFF800123}}};
  EXPECT_EQ(clip.expectFound(tensors, 4, 1).bad, Position(4, 0));
  tensors[3].bits[8999] = 0xFC01;
  EXPECT_EQ(clip.expectFound(tensors, 4, 1).bad, Position(3, 8999));
  // Four times this is finite in f32, but not as f16. In the tree, element 32
  // is on the lower-numbered side when it meets element 1.
  tensors[3].bits[4097] = tensors[3].bits[4096 + 32] = encode(F16, 20000);
  EXPECT_EQ(clip.expectFound(tensors, 4, 1).bad, Position(3, 4097));
  EXPECT_EQ(clip.expectFound(tensors, NAN, 1).bad, Position(1, 0));
}

DEVICE_TEST(RowsClip, Rule10_MaxNormIsNotNegative) {
  Clip clip(stream, F32);
  std::vector tensors = {tensorOf(F32, {3, 4})};
  for (double maxNorm : {-1.0, -HUGE_VAL, std::nan("")}) {
    clip.scalars = Scalars::ByValue;
    expectRefused(clip.subject, stream, clip.sceneOf(tensors, 2, maxNorm),
                  "max_norm");
    clip.scalars = Scalars::InMemory;
    EXPECT_EQ(clip.expectFound(tensors, 2, maxNorm).bad, nowhere);
  }
}

DEVICE_TEST(RowsClip, Rule9_ATensorMayNotAppearTwice) {
  Clip clip(stream, F32);
  Scene scene = clip.sceneOf(std::vector(3, tensorOf(F32, {3, 4})), 2, 1);
  auto &list = std::get<Scene::Regions>(scene.operands[0]);
  list[2] = list[0];
  expectRefused(clip.subject, stream, scene, "'x'");
}

DEVICE_TEST(RowsClip, Rule9_AnyStridesAndAnyKindOfRow) {
  Subject subject("unscale_clip", F16);
  Trial trial = {subject, stream, Random(9)};
  Layout turned = {.innermost = {1, 0}, .flipped = {0}};
  trial.onLists({{{3000}}, {{37, 41}, {}, {turned}}}, Whole());
  trial.onLists(membersOf(lengthsAroundPowers(trial.random, 256)), Each());
  trial.onArrays({20, 300}, Axes{{1}}, {.scalars = Scalars::PerRow});
}

static void testAgainstModel(Stream &stream, DType dtype,
                             const std::vector<DType> &types) {
  Clip clip(stream, dtype);
  clip.subject.stopIfRefused(stream);
  Random random(11);
  std::vector<Tensor> tensors;
  for (uint64_t length : lengthsAroundPowers(random, 1024)) {
    DType type = random.pick(typesOn(stream, types));
    tensors.push_back({type, random.array(type, length, Flavour::Wide)});
  }
  // Exact in f32, though its products are not.
  constexpr double invScale = 0.75 + 0x1p-20;
  long double squares = 0;
  for (const Tensor &tensor : tensors)
    for (uint64_t bits : tensor.bits)
      squares += std::pow(decode(tensor.dtype, bits) * invScale, 2);
  long double norm = std::sqrt(squares);
  // The two trees have 16 levels between them, and a few roundings follow.
  long double slack = std::ldexp(24, -precisionOf(clip.accumulator));

  for (double maxNorm : {100.0, 1e6}) {
    Clipped clipped = clip(tensors, invScale, maxNorm);
    EXPECT_FALSE(clipped.found);
    EXPECT_EQ(clipped.bad, nowhere);
    EXPECT_LE(std::abs(clipped.norm - norm), slack * norm);
    long double factor = invScale * std::min(1.0L, maxNorm / (norm + 1e-6L));
    auto actual = clipped.x.begin();
    for (const auto &[type, elements] : tensors)
      for (uint64_t bits : elements) {
        long double exact = decode(type, bits) * factor;
        long double size =
            std::max(std::abs(exact), decode(type, smallestNormal(type)));
        ASSERT_LE(std::abs(decode(type, *actual++) - exact),
                  size * (slack + std::ldexp(1, -precisionOf(type))))
            << nameOf(type) << ' ' << describe(type, bits);
      }
  }
}

static const TestFamily family([] {
  auto add = [](const std::string &name, DType dtype,
                const std::vector<DType> &types) {
    addDeviceTest("RowsClip", "Rule11_Model_" + name, [=](Stream &stream) {
      testAgainstModel(stream, dtype, types);
    });
  };
  for (DType dtype : {F16, BF16, F32, F64})
    add(std::string(nameOf(dtype)), dtype, {dtype});
  add("Mixed_f32", F32, {F8E4M3FN, F16, BF16, F32});
  add("Mixed_f64", F64, {F16, F32, F64});
});
