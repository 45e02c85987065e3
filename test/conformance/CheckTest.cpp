// Checks are exact for every bit pattern, at every position.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/ScalarOps.h"

#include <cmath>

using namespace conformance;
using namespace tally;

static Subject checksOn(DType dtype) {
  return Subject(corpusText("Rule3_Checks_" + mlirName(dtype)));
}

/// All patterns of an 8- or 16-bit type. Of a wider one, each sign and exponent
/// with no fraction and with a full one, and each NaN with one fraction bit.
static Array patternsOf(DType dtype) {
  if (widthOf(dtype) <= 16)
    return allValues(dtype);
  unsigned fractionBits = precisionOf(dtype) - 1;
  Array patterns;
  for (uint64_t top = 0; top <= maskOf(dtype) >> fractionBits; ++top)
    patterns.insert(patterns.end(),
                    {top << fractionBits, ((top + 1) << fractionBits) - 1});
  for (unsigned bit = 0; bit < fractionBits; ++bit)
    for (double infinity : {INFINITY, -INFINITY})
      patterns.push_back(encode(dtype, infinity) | uint64_t(1) << bit);
  return patterns;
}

static void testEveryPattern(Stream &stream, DType dtype) {
  Array finite, nans;
  for (uint64_t bits : patternsOf(dtype))
    if (!std::isinf(decode(dtype, bits)))
      (std::isnan(decode(dtype, bits)) ? nans : finite).push_back(bits);
  Subject subject = checksOn(dtype);
  EXPECT_EQ(subject.run(stream, {finite}), (Arrays{{0}, {0}, {0}}));
  EXPECT_EQ(subject.run(stream, {nans}), (Arrays{{1}, {1}, {0}}));

  // A flag cannot say which element set it, so each NaN gets a launch, over a
  // row of its own. The launches share one upload and one download.
  constexpr size_t length = 4200;
  Array rows(nans.size() * length);
  Random random(3);
  for (size_t i = 0; i < nans.size(); ++i)
    rows[i * length + random.between(0, length - 1)] = nans[i];
  Signature layout = {"",
                      {{"rows", dtype, true, {}, {}}},
                      {{"flags", DType::Bool, true, {}, {}}}};
  Operands operands(stream, layout, {rows});
  View row = std::get<View>(operands.call.arguments[0]);
  View flags = std::get<View>(operands.call.results[0]);
  auto at = [](const View &view, size_t index, Array shape) {
    return View{view.device,
                static_cast<std::byte *>(view.data) +
                    index * bytesOf(view.dtype),
                view.dtype, std::move(shape)};
  };
  for (size_t i = 0; i < nans.size(); ++i)
    subject.kernel().launch(stream,
                            {{at(row, i * length, {length})},
                             {at(flags, 3 * i, {}), at(flags, 3 * i + 1, {}),
                              at(flags, 3 * i + 2, {})}});
  Array found = operands.collect().front();
  for (size_t i = 0; i < nans.size(); ++i)
    ASSERT_EQ(Array(&found[3 * i], &found[3 * i + 3]), (Array{1, 1, 0}))
        << describe(dtype, nans[i]);
}

static void testOneBadElement(Stream &stream, DType dtype) {
  Subject hasNaN("has_nan", dtype), hasEither("has_nan_or_inf", dtype);
  Subject checks = checksOn(dtype);
  Random random(3);
  Array clean = random.array(dtype, 9001, Flavour::Wide);
  Array positions = {0, clean.size() - 1};
  for (uint64_t power = 1; power < clean.size(); power *= 2)
    positions.push_back(power);
  for (uint64_t position : positions) {
    Array row = clean;
    double bad = random.pick({NAN, INFINITY, -INFINITY});
    row[position] = encode(dtype, bad);
    // In E4M3FN, an infinity becomes NaN.
    uint64_t isNaN = std::isnan(decode(dtype, row[position]));
    SCOPED_TRACE(testing::Message() << bad << " at " << position);
    EXPECT_EQ(checks.run(stream, {row}), (Arrays{{1}, {isNaN}, {!isNaN}}));
    EXPECT_EQ(hasNaN.run(stream, {row}), Arrays{{isNaN}});
    EXPECT_EQ(hasEither.run(stream, {row}), Arrays{{1}});
  }
  EXPECT_EQ(hasEither.run(stream, {clean}), Arrays{{0}});
  EXPECT_EQ(hasEither.run(stream, {clean, {1}}), Arrays{{1}});
}

/// A step that wrote before it knew would scale its elements twice.
static void testFiniteStepsInPlace(Stream &stream, DType dtype) {
  Subject plain("scale_check", dtype);
  Subject forced = plain.withSchedule(
      stream.device().isHost()
          ? "#tally.schedule<step = [vector 3, unroll 2], edge = [vector 2], "
            "groups = 2, streams = 2, finite = true>"
          : "#tally.schedule<step = [unroll 2, lane 5, unroll 1], edge = "
            "[lane 5], workers = 2, groups = 4, finite = true>");
  Random random(3);
  uint64_t two = encode(plain.signature().arguments[1].dtype, 2);
  Array clean(5000, encode(dtype, 1.5));
  for (const Subject &subject : {plain, forced})
    for (uint64_t bad :
         {encode(dtype, NAN), encode(dtype, -INFINITY), largestFinite(dtype)})
      for (size_t position : Array{0, random.between(1, 4000), 4999}) {
        Array row = clean;
        row[position] = bad;
        subject.expectConforms(stream, subject.sample({row, {two}}));
      }
}

static const TestFamily family([] {
  for (DType dtype : floatTypes) {
    std::string suffix = "_" + std::string(nameOf(dtype));
    addDeviceTest("Check", "Rule3_EveryPattern" + suffix,
                  [dtype](Stream &stream) { testEveryPattern(stream, dtype); });
    addDeviceTest(
        "Check", "Rule3_OneBadElement" + suffix,
        [dtype](Stream &stream) { testOneBadElement(stream, dtype); });
    addDeviceTest(
        "Check", "Rule3_FiniteStepsInPlace" + suffix,
        [dtype](Stream &stream) { testFiniteStepsInPlace(stream, dtype); },
        Tiles::LeftOut);
  }
});
