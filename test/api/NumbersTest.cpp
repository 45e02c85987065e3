// How numbers of the host take a kernel's types.

#include "runtime/Numbers.h"
#include "test/api/Support.h"

#include <bit>
#include <cfenv>
#include <random>

namespace tally::test {
namespace {

template <typename T>
std::optional<uint64_t> bitsIn(DType dtype, T value) {
  std::optional<Scalar> fitted = fit(toScalar(value), dtype);
  return fitted ? std::optional(fitted->bits) : std::nullopt;
}

TEST(Numbers, RoundAsTheHostDoes) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 100'000; ++i) {
    // Few bits make ties.
    auto integer = int64_t(random()) >> (random() % 64);
    double real = std::ldexp(double(integer), int(random() % 400) - 250);
    auto narrow = float(real);
    if (std::isinf(narrow) || (narrow == 0 && real != 0))
      ASSERT_EQ(bitsIn(DType::F32, real), std::nullopt) << real;
    else
      ASSERT_EQ(bitsIn(DType::F32, real), toScalar(narrow).bits) << real;
    ASSERT_EQ(bitsIn(DType::F32, integer), toScalar(float(integer)).bits);
    ASSERT_EQ(bitsIn(DType::F64, uint64_t(integer)),
              toScalar(double(uint64_t(integer))).bits);
    ASSERT_EQ(bitsIn(DType::F64, narrow), toScalar(double(narrow)).bits);
  }
}

TEST(Numbers, EndsOfTheNarrowFloats) {
  EXPECT_EQ(bitsIn(DType::F16, 65519), 0x7bff);
  EXPECT_EQ(bitsIn(DType::F16, -0x1p-24), 0x8001);
  EXPECT_EQ(bitsIn(DType::F16, 0x1p-25), std::nullopt);
  EXPECT_EQ(bitsIn(DType::BF16, -0.0), 0x8000);
  EXPECT_EQ(bitsIn(DType::BF16, nan), 0x7fc0);
  EXPECT_EQ(bitsIn(DType::F8E4M3FN, 464), 0x7e);
  EXPECT_EQ(bitsIn(DType::F8E4M3FN, 465), std::nullopt);
  EXPECT_EQ(bitsIn(DType::F8E4M3FN, nan), 0x7f);
  EXPECT_EQ(bitsIn(DType::F8E5M2, 57344), 0x7b);
  EXPECT_EQ(bitsIn(DType::F8E5M2, -inf), 0xfc);
}

TEST(Numbers, EndsOfTheIntegers) {
  EXPECT_EQ(bitsIn(DType::I8, -128), 0x80);
  EXPECT_EQ(bitsIn(DType::I8, -129), std::nullopt);
  EXPECT_EQ(bitsIn(DType::I8, 128), std::nullopt);
  EXPECT_EQ(bitsIn(DType::I64, uint64_t(INT64_MAX)), INT64_MAX);
  EXPECT_EQ(bitsIn(DType::I64, UINT64_MAX), std::nullopt);
  EXPECT_EQ(bitsIn(DType::I64, int8_t(-1)), UINT64_MAX);
}

TEST(Numbers, IgnoreTheRoundingMode) {
  std::fesetround(FE_DOWNWARD);
  std::optional<uint64_t> tenth = bitsIn(DType::F32, 0.1);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(tenth, 0x3dcccccd);
}

TEST(Numbers, HoldsAllAgreesWithEveryByte) {
  for (const DTypeInfo &narrow : dtypes)
    for (const DTypeInfo &wide : dtypes) {
      if (narrow.bytes != 1)
        continue;
      auto valueOf = [](Scalar s) { return fit(s, DType::F64)->bits; };
      bool all = true;
      for (uint64_t bits = 0; bits < 256; ++bits) {
        std::optional<Scalar> fitted = fit({narrow.dtype, bits}, wide.dtype);
        all &= fitted && valueOf(*fitted) == valueOf({narrow.dtype, bits});
      }
      EXPECT_EQ(holdsAll(wide.dtype, narrow.dtype), all)
          << narrow.name << " in " << wide.name;
    }
}

} // namespace
} // namespace tally::test
