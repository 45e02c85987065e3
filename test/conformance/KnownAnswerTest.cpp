// Inputs that other libraries are known to get wrong, with literal answers.
// Short rows go through the interpreter too, so that these also vouch for it.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/KernelWriter.h"

#include <cmath>
#include <regex>

using namespace conformance;
using namespace tally;
using enum DType;

static constexpr uint64_t minusOne = ~uint64_t(0);

/// The first result of a library kernel, as a number.
static long double resultOf(Stream &stream, const Subject &subject,
                            const std::vector<double> &row) {
  const Signature &signature = subject.signature();
  Arrays results =
      subject.runBoth(stream, {encodeAll(signature.arguments[0].dtype, row)});
  return decode(signature.results[0].dtype, results[0][0]);
}

/// One op on one element of each operand.
static uint64_t apply(Stream &stream, const ScalarOp &op,
                      const Array &operands) {
  KernelWriter writer;
  Values rows;
  Arrays arguments;
  for (uint64_t bits : operands) {
    rows.push_back(writer.rowArgument(op.operands.front()));
    arguments.push_back({bits});
  }
  writer.result(writer.map(rows, [&](const Values &elements) {
    return Values{writer.apply(op, elements)};
  })[0]);
  return Subject(writer.text()).runBoth(stream, arguments)[0][0];
}

DEVICE_TEST(KnownAnswer, Rule2_NothingTraps) {
  constexpr uint64_t least = 0x80000000, allOnes = 0xFFFFFFFF;
  EXPECT_EQ(apply(stream, {"tally.div", {I32}, I32}, {7, 0}), allOnes);
  EXPECT_EQ(apply(stream, {"tally.rem", {I32}, I32}, {7, 0}), 7u);
  EXPECT_EQ(apply(stream, {"tally.div", {I32}, I32}, {least, allOnes}), least);
  EXPECT_EQ(apply(stream, {"tally.shl", {I32}, I32}, {1, 32}), 0u);
  EXPECT_EQ(apply(stream, {"tally.shr", {I32}, I32}, {least, 32}), allOnes);
  ScalarOp toInteger = {"tally.cast", {F32}, I32, true};
  EXPECT_EQ(apply(stream, toInteger, {encode(F32, 3e9)}), least - 1);
  EXPECT_EQ(apply(stream, toInteger, {encode(F32, NAN)}), 0u);
}

// By way of f32, each of these would land on a tie and round down to even.
DEVICE_TEST(KnownAnswer, Rule2_CastsAndFmaRoundOnce) {
  EXPECT_EQ(apply(stream, {"tally.cast", {I32}, BF16, true}, {0x40400001}),
            0x4E81u);
  EXPECT_EQ(apply(stream, {"tally.cast", {F64}, F16, true},
                  {encode(F64, 1 + 0x1p-11 + 0x1p-40)}),
            0x3C01u);
  EXPECT_EQ(apply(stream, {"tally.cast", {F64}, F8E4M3FN, true},
                  {encode(F64, 1 + 0x1p-4 + 0x1p-40)}),
            0x39u);
  EXPECT_EQ(apply(stream, {"math.fma", {BF16}, BF16}, {0x3F88, 0x3F88, 1}),
            0x3F91u);
}

DEVICE_TEST(KnownAnswer, Rule2_CastsToFloat8) {
  struct Case {
    double value;
    uint64_t e4m3, e4m3Saturated, e5m2, e5m2Saturated;
  };
  constexpr uint64_t nan = 0x7F, e5m2NaN = 0x7E;
  constexpr Case cases[] = {
      {INFINITY, nan, 0x7E, 0x7C, 0x7B},    {-INFINITY, nan, 0xFE, 0xFC, 0xFB},
      {NAN, nan, nan, e5m2NaN, e5m2NaN},    {-0.0, 0x80, 0x80, 0x80, 0x80},
      {1, 0x38, 0x38, 0x3C, 0x3C},          {464, 0x7E, 0x7E, 0x5F, 0x5F},
      {465, nan, 0x7E, 0x5F, 0x5F},         {61439, nan, 0x7E, 0x7B, 0x7B},
      {61440, nan, 0x7E, 0x7C, 0x7B},       {0x1p-10, 0, 0, 0x14, 0x14},
      {0x1.01p-10, 1, 1, 0x14, 0x14},       {0x1p-17, 0, 0, 0, 0},
      {-0x1.01p-17, 0x80, 0x80, 0x81, 0x81}};
  KernelWriter writer;
  Values outputs = writer.map({writer.rowArgument(F32)}, [&](const Values &x) {
    Values casts;
    for (DType to : {F8E4M3FN, F8E5M2})
      for (const char *head : {"tally.cast", "tally.cast saturate"})
        casts.push_back(writer.convert(head, x[0], to));
    return casts;
  });
  for (const Value &output : outputs)
    writer.result(output);
  Subject subject(writer.text());
  for (const Case &c : cases) {
    // Comparing through the sample lets a NaN be stored as any NaN.
    Arrays row = {{encode(F32, c.value)}};
    SCOPED_TRACE(c.value);
    subject.expectResults(
        {row, {{c.e4m3}, {c.e4m3Saturated}, {c.e5m2}, {c.e5m2Saturated}}},
        subject.runBoth(stream, row));
  }
}

DEVICE_TEST(KnownAnswer, Rule2_SubnormalsSurvive) {
  Arrays results =
      Subject("scale_check", F32)
          .runBoth(stream, {{smallestNormal(F32)}, {encode(F32, 0.5)}});
  EXPECT_EQ(results[0], Array{encode(F32, 5.877472e-39)});
}

DEVICE_TEST(KnownAnswer, Rule2_FusionKeepsARounding) {
  Subject subject(R"(
    tally.kernel @square(%x: tensor<?xf16>) -> (y: tensor<?xf16>, inf: i1) {
      %y = tally.map (%v = %x : tensor<?xf16>) -> tensor<?xf16> {
        %square = arith.mulf %v, %v : f16
        tally.yield %square : f16
      }
      %inf = tally.check inf %y : tensor<?xf16>
      tally.return %y, %inf : tensor<?xf16>, i1
    })");
  EXPECT_EQ(subject.runBoth(stream, {{encode(F16, 300)}}),
            (Arrays{{0x7C00}, {1}}));
}

DEVICE_TEST(KnownAnswer, Rule3_ZeroOverZeroIsNaN) {
  Subject subject(R"(
    tally.kernel @quotient(%x: tensor<?xf32>) -> (computed: i1, folded: i1) {
      %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
        %q = arith.divf %v, %v : f32
        tally.yield %q : f32
      }
      %computed = tally.check nan %y : tensor<?xf32>
      %zero = arith.constant 0.0 : f32
      %q = arith.divf %zero, %zero : f32
      %folded = math.isnan %q : f32
      tally.return %computed, %folded : i1, i1
    })");
  EXPECT_EQ(subject.runBoth(stream, {{0}}), (Arrays{{1}, {1}}));
}

DEVICE_TEST(KnownAnswer, Rule4_NoElements) {
  EXPECT_EQ(resultOf(stream, {"norm", F32}, {}), 0);
  EXPECT_EQ(resultOf(stream, {"prod", F32}, {}), 1);
  EXPECT_EQ(resultOf(stream, {"argmax", F32}, {}), -1);
  EXPECT_TRUE(std::isnan(resultOf(stream, {"mean", I32}, {})));
  EXPECT_TRUE(std::isnan(resultOf(stream, {"var", F32}, {})));
  EXPECT_EQ(Subject("sum", I32).runBoth(stream, {{}, {42}}), Arrays{{42}});
  EXPECT_EQ(Subject(corpusText("Rule5_OperandOrder_i8")).runBoth(stream, {{}}),
            Arrays{{0}});

  Subject scaleCheck("scale_check", F16);
  EXPECT_EQ(scaleCheck.runBoth(stream, {{}, {encode(F32, 2)}}),
            (Arrays{{}, {0}, {0}}));
  EXPECT_EQ(scaleCheck.runBoth(stream, {{}, {encode(F32, 2)}, {1}, {0}}),
            (Arrays{{}, {1}, {0}}));
}

DEVICE_TEST(KnownAnswer, Rule8_NaNWins) {
  for (const char *name : {"argmin", "argmax"}) {
    Subject subject(name, F32);
    EXPECT_EQ(resultOf(stream, subject, {0, NAN}), 1) << name;
    EXPECT_EQ(resultOf(stream, subject, {INFINITY, -INFINITY, -NAN, NAN}), 2)
        << name;
  }
}

DEVICE_TEST(KnownAnswer, Rule8_NaNWinsAmongMagnitudes) {
  const std::string text = R"(
    tally.kernel @max_of_abs(%x: tensor<?xT>) -> (max: T) {
      %sizes = tally.map (%v = %x : tensor<?xT>) -> tensor<?xT> {
        %size = math.absf %v : T
        tally.yield %size : T
      }
      %max = tally.reduce %sizes : tensor<?xT> {
      ^bb0(%a: T, %b: T):
        %c = arith.maximumf %a, %b : T
        tally.yield %c : T
      }
      tally.return %max : T
    })";
  for (const char *type : {"f8E4M3FN", "f8E5M2", "f16", "bf16", "f32", "f64"}) {
    SCOPED_TRACE(type);
    Subject maxOfAbs(std::regex_replace(text, std::regex("T"), type));
    EXPECT_EQ(resultOf(stream, maxOfAbs, {1, -2}), 2);
    for (double nan : {NAN, -NAN}) {
      EXPECT_TRUE(std::isnan(resultOf(stream, maxOfAbs, {1, nan})));
      EXPECT_TRUE(std::isnan(resultOf(stream, maxOfAbs, {nan, 1})));
    }
  }
}

// A back end may take a short cut where it knows that one side is a number.
DEVICE_TEST(KnownAnswer, Rule8_ASignallingNaNBeatsAKnownNumber) {
  for (auto [type, nan] :
       {std::pair<DType, uint64_t>{F32, 0x7F800001}, {F64, 0x7FF0000000000001}})
    for (const char *name : {"arith.minimumf", "arith.maximumf"}) {
      KernelWriter writer;
      Values rows = {writer.rowArgument(type), writer.rowArgument(I16)};
      writer.result(writer.map(rows, [&, type = type](const Values &elements) {
        Values sides = {elements[0],
                        writer.convert("tally.cast", elements[1], type)};
        return Values{writer.apply({name, {type, type}, type}, sides)};
      })[0]);
      Arrays results = Subject(writer.text()).runBoth(stream, {{nan}, {5}});
      EXPECT_TRUE(std::isnan(decode(type, results[0][0]))) << name;
    }
}

DEVICE_TEST(KnownAnswer, Rule8_SignedZeros) {
  for (DType type : floatTypes) {
    uint64_t minus = signBitOf(type);
    EXPECT_EQ(Subject("max", type).runBoth(stream, {{minus, 0, minus}}),
              Arrays{{0}});
    EXPECT_EQ(Subject("min", type).runBoth(stream, {{0, minus, 0}}),
              Arrays{{minus}});
  }
  EXPECT_EQ(resultOf(stream, {"argmax", F32}, {-0.0, 0.0}), 0);
  EXPECT_EQ(resultOf(stream, {"argmin", F32}, {0.0, -0.0}), 0);
}

DEVICE_TEST(KnownAnswer, Rule8_TiesGoToTheLowestIndex) {
  Subject argmax("argmax", F32);
  Array row(1'000'000);
  row[1] = row[163840] = encode(F32, 1);
  EXPECT_EQ(argmax.run(stream, {row}), Arrays{{1}});
  // Element 32 is on the lower-numbered side when it meets element 1.
  row[32] = row[1];
  EXPECT_EQ(argmax.run(stream, {row}), Arrays{{1}});
}

DEVICE_TEST(KnownAnswer, Rule9_OneKernelAtEveryAlignment) {
  Subject sum("sum", F32);
  Array row;
  for (unsigned i = 1; i <= 5000; ++i)
    row.push_back(encode(F32, i));
  for (Start start :
       {Start::Aligned, Start::OneElementIn, Start::OneByteIn, Start::Aligned})
    EXPECT_EQ(sum.run(stream, {row}, {.start = start}),
              Arrays{{encode(F32, 12'502'500)}});
}

DEVICE_TEST(KnownAnswer, Rule11_ScaleCheckTellsFoundFromOverflowed) {
  Subject subject("scale_check", F32);
  uint64_t eight = encode(F32, 8), infinity = encode(F32, INFINITY);
  EXPECT_EQ(subject.runBoth(stream, {{encode(F32, 1e38)}, {eight}}),
            (Arrays{{infinity}, {0}, {1}}));
  EXPECT_EQ(subject.runBoth(stream,
                            {{0xFF800123, infinity, eight}, {encode(F32, -1)}}),
            (Arrays{{0xFF800123, infinity, encode(F32, -8)}, {1}, {0}}));
  // The product is finite in f32, but not as it is stored.
  EXPECT_EQ(Subject("scale_check", F16)
                .runBoth(stream, {{encode(F16, 60000)}, {eight}}),
            (Arrays{{0x7C00}, {0}, {1}}));
}

DEVICE_TEST(KnownAnswer, Rule11_NormOfLargeValues) {
  Subject norm("norm", F32);
  EXPECT_NEAR(resultOf(stream, norm, std::vector(100, 1e20)), 1e21, 1e15);
  EXPECT_EQ(resultOf(stream, norm, {2, -INFINITY}), INFINITY);
  EXPECT_TRUE(std::isnan(resultOf(stream, norm, {INFINITY, NAN, 2})));
}

DEVICE_TEST(KnownAnswer, Rule11_HealthOfACausalMask) {
  Array mask;
  for (unsigned i = 0; i < 64 * 64; ++i)
    mask.push_back(i % 64 > i / 64 ? 0xFF7FFFFF : 0);
  Arrays results = Subject("health", F32).runBoth(stream, {mask});
  EXPECT_EQ(Arrays(results.begin(), results.begin() + 6),
            (Arrays{{0}, {0}, {2080}, {minusOne}, {0xFF7FFFFF}, {0}}));
  EXPECT_NEAR(decode(F32, results[6][0]), -1.6748272e38, 1e33);
}

DEVICE_TEST(KnownAnswer, Rule11_HealthWithNothingFinite) {
  Arrays results = Subject("health", F16)
                       .runBoth(stream, {encodeAll(F16, {INFINITY, NAN, NAN})});
  EXPECT_EQ(Arrays(results.begin(), results.begin() + 6),
            (Arrays{{2}, {1}, {0}, {0}, {0x7F800000}, {0xFF800000}}));
  EXPECT_TRUE(std::isnan(decode(F32, results[6][0])));
  EXPECT_EQ(results[7], Array{0});
}

DEVICE_TEST(KnownAnswer, Rule11_AccumulatorsAreWide) {
  EXPECT_EQ(Subject("mean", F16).run(stream, {Array(100000, encode(F16, 1))}),
            Arrays{{encode(F32, 1)}});
  EXPECT_EQ(resultOf(stream, {"sum", I32}, std::vector(4, 0x1p30)), 0x1p32);
  EXPECT_EQ(resultOf(stream, Subject(Kernel::fromLibrary("sum", F32, F64)),
                     {0x1p30, 1}),
            0x1p30 + 1);
}

DEVICE_TEST(KnownAnswer, Rule11_SumsOfIntegersAtTheirExtremes) {
  constexpr size_t count = 300'001;
  for (auto [type, value] : {std::pair(I8, -128.0),
                             {I8, 127},
                             {U8, 255},
                             {I16, -32768},
                             {I16, 32767},
                             {U16, 65535},
                             {I32, -0x1p31},
                             {U32, 0x1p32 - 1}})
    EXPECT_EQ(
        Subject("sum", type).run(stream, {Array(count, encode(type, value))}),
        Arrays{{encode(I64, value * count)}})
        << nameOf(type) << ' ' << value;
}
