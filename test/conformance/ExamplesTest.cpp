// The kernels with stages in examples/, called as their comments say, against
// the interpreter and plain loops in double.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/StagedScene.h"
#include "test/conformance/programs/Corpus.h"

#include <cmath>

using namespace conformance;
using namespace tally;
using enum DType;

using Doubles = std::vector<double>;

static Doubles decodeAll(const Array &bits, DType dtype = F32) {
  Doubles values;
  for (uint64_t each : bits)
    values.push_back(decode(dtype, each));
  return values;
}

static double sumOfSquares(const Doubles &values) {
  double sum = 0;
  for (double value : values)
    sum += value * value;
  return sum;
}

static void fillWide(Scene &scene) {
  Random random(scene.signature.name);
  fill(scene, random, std::array{Flavour::Wide});
}

/// Checks the sweeps and the bits, and gives each row's arguments and results.
static std::vector<Sample> runExample(const Subject &subject, Stream &stream,
                                      const Scene &scene, unsigned sweeps) {
  subject.stopIfRefused(stream);
  StagedScene staged(stream, scene);
  staged.expectPasses(subject, sweeps);
  subject.kernel().launch(stream, staged.call);
  staged.expectConforms(subject);

  RowMap map(scene);
  std::vector<Sample> rows;
  for (Arrays &results : staged.collect())
    rows.push_back({map.argumentsOf(rows.size()), std::move(results)});
  return rows;
}

DEVICE_TEST(RowsExamples, Softmax) {
  Subject subject(corpusText("softmax"));
  for (uint64_t width : {10, 1000, 9001}) {
    Scene scene = Scene::ofArrays(subject.signature(), {6, width}, Axes{{-1}});
    fillWide(scene);
    // Logits whose exponentials overflow, and one that is masked.
    Array large(width, encode(F32, 1000));
    large[1] = encode(F32, -INFINITY);
    setRow(scene, 0, {large});
    for (const auto &[arguments, results] :
         runExample(subject, stream, scene, 3)) {
      Doubles x = decodeAll(arguments[0]), y = decodeAll(results[0]);
      double max = std::ranges::max(x), total = 0;
      for (double value : x)
        total += std::exp(value - max);
      for (size_t i = 0; i < width; ++i) {
        double exact = std::exp(x[i] - max) / total;
        // Rounding an exponent of up to 104 costs most of this.
        ASSERT_NEAR(y[i], exact, 6e-6 * exact + 0x1p-148) << x[i];
      }
    }
  }
}

DEVICE_TEST(RowsExamples, RmsNorm) {
  Subject subject(corpusText("rms_norm"));
  for (uint64_t width : {10, 768}) {
    Scene scene =
        Scene::ofArrays(subject.signature(), {2, 9, width}, Axes{{-1}},
                        {.tensors = {{}, {.broadcast = {0, 1}}, {}},
                         .scalars = Scalars::LeftOut});
    ASSERT_EQ(std::get<Region>(scene.operands[1]).shape, Shape{width});
    fillWide(scene);
    setRow(scene, 0, {Array(width, encode(F32, 1e-4))});
    for (const auto &[arguments, results] :
         runExample(subject, stream, scene, 2)) {
      Doubles x = decodeAll(arguments[0]), weight = decodeAll(arguments[1]);
      double rms = std::sqrt(sumOfSquares(x) / width + 1e-6);
      for (size_t i = 0; i < width; ++i) {
        double exact = x[i] / rms * weight[i];
        ASSERT_NEAR(decode(F32, results[0][i]), exact, 1e-6 * std::abs(exact));
      }
    }
  }
}

DEVICE_TEST(RowsExamples, AmaxCastFp8) {
  Subject subject(corpusText("amax_cast_fp8"));
  for (const Scene::Rows &rows : {Scene::Rows(), Scene::Rows(Axes{{-1}})}) {
    Scene scene = Scene::ofArrays(subject.signature(), {9, 700}, rows);
    fillWide(scene);
    if (std::holds_alternative<Axes>(rows))
      setRow(scene, 0, {Array(700)});
    for (const auto &[arguments, results] :
         runExample(subject, stream, scene, 2)) {
      Doubles x = decodeAll(arguments[0]), y = decodeAll(results[0], F8E4M3FN);
      double amax = std::max(std::ranges::max(x), -std::ranges::min(x));
      double scale = decode(F32, results[1][0]);
      EXPECT_NEAR(scale, amax / 448, 1e-7 * scale + 0x1p-126);
      // Half a step of E4M3FN: of four digits, or 2^-9 among the subnormals.
      for (size_t i = 0; i < x.size(); ++i)
        ASSERT_NEAR(y[i] * scale, x[i],
                    1.00001 * std::max(std::abs(x[i]) / 16, scale / 1024));
    }
  }
}

DEVICE_TEST(RowsExamples, LossScale) {
  Subject subject(corpusText("loss_scale"));
  Scene scene =
      Scene::ofLists(subject.signature(), membersOf({700, 0, 5}), Whole(),
                     {.scalars = Scalars::PerRow, .resultsOnArguments = true});
  constexpr uint64_t interval = 3;
  double scale = 0x1p126;
  uint64_t cleanSteps = 0;
  // It grows once, cannot grow again, backs off twice, and grows.
  for (char step : std::string("......x..x....")) {
    Doubles grads(705, 0x1.8p100);
    grads[702] = step == 'x' ? NAN : -scale;
    setRow(scene, 0,
           {encodeAll(F32, grads),
            {encode(F32, scale)},
            {cleanSteps},
            {encode(F32, 2)},
            {encode(F32, 0.5)},
            {interval}});
    Arrays results = runExample(subject, stream, scene, 1).front().expected;
    EXPECT_EQ(decode(F32, results[0][0]), grads[0] / scale);

    if (step == 'x') {
      scale /= 2;
      cleanSteps = 0;
    } else if (++cleanSteps == interval) {
      scale *= scale < 0x1p127 ? 2 : 1;
      cleanSteps = 0;
    }
    ASSERT_EQ(Arrays(results.begin() + 1, results.end()),
              (Arrays{{step == 'x'}, {encode(F32, scale)}, {cleanSteps}}));
  }
  EXPECT_EQ(scale, 0x1p126);
}

static void testClippedStep(Stream &stream, const Subject &clip,
                            const Subject &step, const Array &grads,
                            double maxNorm) {
  constexpr double invScale = 0x1p-7, rate = 0.125;
  std::vector<MemberStyle> members = membersOf({grads.size() - 5, 0, 5});
  Scene clipScene = Scene::ofLists(clip.signature(), members, Whole());
  setRow(clipScene, 0,
         {grads, {encode(F32, invScale)}, {encode(F32, maxNorm)}});
  Scene stepScene = Scene::ofLists(step.signature(), members, Whole());
  Array weights = Random(1).array(F32, grads.size(), Flavour::Tame);
  setRow(stepScene, 0, {weights, grads, {}, {}, {encode(F32, rate)}});

  // The second kernel reads the first one's results where they lie.
  StagedScene first(stream, clipScene), second(stream, stepScene);
  second.call.arguments[2] = first.call.results[0];
  second.call.arguments[3] = first.call.results[2];
  clip.kernel().launch(stream, first.call);
  step.kernel().launch(stream, second.call);
  first.expectPasses(clip, 1);
  second.expectPasses(step, 1);
  first.expectConforms(clip);

  Arrays clipped = first.collect().front();
  Array next = second.collect().front().front();
  Doubles g = decodeAll(grads), w = decodeAll(weights);
  double norm = std::sqrt(sumOfSquares(g)) * invScale;
  ASSERT_EQ(clipped[0], Array{!std::isfinite(norm)});
  if (!std::isfinite(norm)) {
    EXPECT_EQ(next, weights);
    return;
  }
  EXPECT_NEAR(decode(F32, clipped[1][0]), norm, 1e-6 * norm);
  double coefficient = invScale * std::min(1.0, maxNorm / (norm + 1e-6));
  for (size_t i = 0; i < next.size(); ++i)
    ASSERT_NEAR(decode(F32, next[i]), w[i] - rate * coefficient * g[i], 3e-7);
}

DEVICE_TEST(RowsExamples, ClipCoefficientThenSgdStep) {
  Subject clip(corpusText("clip_coefficient")), step(corpusText("sgd_step"));
  Array grads = Random(2).array(F32, 3000, Flavour::Wide);
  for (double maxNorm : {1.0, 1000.0})
    testClippedStep(stream, clip, step, grads, maxNorm);
  for (double bad : {NAN, -INFINITY}) {
    grads[2998] = encode(F32, bad);
    testClippedStep(stream, clip, step, grads, 1);
  }
}
