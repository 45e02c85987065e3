// What the builder says is what runs. Exact arithmetic and the tree are the
// business of the conformance suite.

#include "test/api/Support.h"

#include <bit>

namespace tally::test {
namespace {

/// Many ops on two rows in one kernel, each beside the C++ that it stands for.
template <typename T>
class Ops {
public:
  Ops(std::vector<T> left, std::vector<T> right)
      : left(std::move(left)), right(std::move(right)) {}

  template <typename Plain>
  void add(const Expr &built, Plain plain) {
    k.result("r" + std::to_string(expected.size()), built.as<double>());
    std::vector<double> &values = expected.emplace_back();
    for (size_t i = 0; i < left.size(); ++i)
      values.push_back(plain(left[i], right[i]));
  }

  /// For an op that is written alike in both.
  template <typename Op>
  void add(Op op) {
    add(op(a, b), op);
  }

  void addComparisons() {
    add(std::equal_to());
    add(std::not_equal_to());
    add(std::less());
    add(std::less_equal());
    add(std::greater());
    add(std::greater_equal());
    add([](const auto &a, const auto &b) {
      return (a < b && a != 0) || !(b > 2);
    });
  }

  void addArithmetic() {
    add(std::plus());
    add(std::minus());
    add(std::multiplies());
    add(std::divides());
    add([](const auto &a, const auto &) { return -a; });
    add([](auto a, const auto &b) { return (((a += b) *= 3) -= 1) /= 2; });
    add(minimum(a, b), std::ranges::min);
    add(maximum(a, b), std::ranges::max);
  }

  void check(double tolerance = 0) {
    Results results = k.finish()(cpu(), left, right);
    ASSERT_EQ(results.size(), expected.size());
    for (size_t op = 0; op < expected.size(); ++op) {
      auto values = results[op].get<std::vector<double>>();
      for (size_t i = 0; i < left.size(); ++i)
        EXPECT_NEAR(values.at(i), expected[op][i], tolerance)
            << "op " << op << " of " << left[i] << " and " << right[i];
    }
  }

  KernelBuilder k{"ops"};
  Expr a = k.row<T>("a"), b = k.row<T>("b");

private:
  std::vector<T> left, right;
  std::vector<std::vector<double>> expected;
};

template <typename T>
void checkIntegerOps() {
  Ops<T> ops({T(-7), 9, 0, 3, T(-1000)}, {2, 4, 5, 3, 7});
  ops.addArithmetic();
  ops.addComparisons();
  ops.add(std::modulus());
  ops.add(std::bit_and());
  ops.add(std::bit_or());
  ops.add(std::bit_xor());
  ops.add([](const auto &a, const auto &) { return ~a; });
  ops.add([](const auto &a, const auto &b) { return a << b; });
  ops.add([](const auto &a, const auto &b) { return a >> b; });
  ops.add([](auto a, const auto &b) { return (((a <<= 3) |= b) ^= 9) %= 100; });
  ops.add([](auto a, const auto &b) { return (a >>= 1) &= b; });
  ops.add(abs(ops.a), [](T a, T) { return std::abs(int64_t(a)); });
  ops.add(ops.a.template as<uint8_t>(), [](T a, T) { return uint8_t(a); });
  ops.add(isFinite(ops.a) && !isNaN(ops.a) && !isInf(ops.a),
          [](T, T) { return true; });
  ops.check();
}

TEST(Builder, SignedOps) { checkIntegerOps<int32_t>(); }
TEST(Builder, UnsignedOps) { checkIntegerOps<uint32_t>(); }

TEST(Builder, FloatOps) {
  Ops<float> ops({-2.5F, 0.1F, 3.5F, 3, 1.75F}, {2, -0.3F, 5, 3, -7});
  Expr a = ops.a, b = ops.b;
  ops.addArithmetic();
  ops.addComparisons();
  ops.add(sqrt(abs(a)), [](float a, float) { return std::sqrt(std::abs(a)); });
  ops.add(floor(a), [](float a, float) { return std::floor(a); });
  ops.add(ceil(a), [](float a, float) { return std::ceil(a); });
  ops.add(trunc(a), [](float a, float) { return std::trunc(a); });
  ops.add(roundEven(a), [](float a, float) { return std::nearbyint(a); });
  ops.add(copySign(a, b), [](float a, float b) { return std::copysign(a, b); });
  ops.add(fma(a, b, 0.03), [](float a, float b) { return fmaf(a, b, 0.03F); });
  ops.add(select(a < b, 1, a), [](float a, float b) { return a < b ? 1 : a; });
  ops.add(select(a < b, 7, -7),
          [](float a, float b) { return a < b ? 7 : -7; });
  ops.add(a.bitcast(DType::U32),
          [](float a, float) { return std::bit_cast<uint32_t>(a); });
  ops.add(a.as<uint8_t>(), [](float a, float) { return a < 0 ? 0 : int(a); });
  ops.add((a * 1e6).asSaturated(DType::F16),
          [](float a, float) { return a < 0 ? -65504 : 65504; });
  ops.add(canonicalNaN(-sqrt(-abs(a))).bitcast(DType::U32),
          [](float, float) { return 0x7fc00000; });
  ops.add(isNaN(sqrt(a)), [](float a, float) { return a < 0; });
  ops.add(isInf(a / (a - b)), std::equal_to());
  ops.add(isFinite(a / (a - b)), std::not_equal_to());
  ops.check();
}

TEST(Builder, Functions) {
  Ops<float> ops({0.25F, 1, 2}, {0, 0, 0});
  ops.add(exp(ops.a), [](double a, double) { return std::exp(a); });
  ops.add(log(ops.a), [](double a, double) { return std::log(a); });
  ops.add(tanh(ops.a), [](double a, double) { return std::tanh(a); });
  ops.add(rsqrt(ops.a), [](double a, double) { return 1 / std::sqrt(a); });
  ops.check(2e-6);
}

TEST(Builder, ReadyReductions) {
  KernelBuilder k("ready");
  Expr x = k.row<int8_t>("x");
  int count = 0;
  for (const Expr &value :
       {sum(x), prod(x), min(x), max(x), any(x > 100), all(x), argmin(x),
        argmax(x), mean(x), var(x), norm(x), sum(x > 0)})
    k.result("r" + std::to_string(count++), value);
  struct All {
    int64_t sum, prod;
    int8_t min, max;
    bool any, all;
    int64_t argmin, argmax;
    double mean, var, norm;
    int64_t positive;
  };
  Kernel kernel = k.finish();
  auto r = kernel.fetch<All>(cpu(), std::vector<int8_t>{100, -20, 100, 20});
  EXPECT_EQ(std::tie(r.sum, r.prod, r.min, r.max, r.any, r.all),
            std::tuple(200, -4'000'000, -20, 100, false, true));
  EXPECT_EQ(std::tie(r.argmin, r.argmax, r.mean, r.var, r.norm, r.positive),
            std::tuple(1, 0, 50, 2700, std::sqrt(20800.0), 3));

  r = kernel.fetch<All>(cpu(), std::vector<int8_t>());
  EXPECT_EQ(std::tie(r.sum, r.prod, r.min, r.max, r.any, r.all, r.argmax),
            std::tuple(0, 1, 127, -128, false, true, -1));
}

TEST(Builder, Checks) {
  KernelBuilder k("checks");
  Expr x = k.row<float>("x");
  k.result("nan", hasNaN(x));
  k.result("inf", hasInf(x, k.scalar<bool>("before", false)));
  k.result("either", hasNaNOrInf(x));
  Kernel checks = k.finish();
  using Flags = std::array<bool, 3>;
  auto run = [&](float value, auto... before) {
    return checks.fetch<Flags>(cpu(), std::vector{1.0F, value}, before...);
  };
  EXPECT_EQ(run(2), (Flags{false, false, false}));
  EXPECT_EQ(run(nan), (Flags{true, false, true}));
  EXPECT_EQ(run(-inf), (Flags{false, true, true}));
  EXPECT_EQ(run(2, true), (Flags{false, true, false}));
}

TEST(Builder, CombinerUsesScalarsAndAnEarlierStage) {
  KernelBuilder k("capped");
  Expr x = k.row<int32_t>("x");
  Expr cap = max(x) * k.scalar<int32_t>("factor");
  k.result("total", k.reduce(x, 1, [&](const Expr &a, const Expr &b) {
    return minimum(a + b, cap + 1);
  }));
  Kernel capped = k.finish();
  std::vector<int32_t> values = {1, 2, 3, 4};
  EXPECT_EQ(capped.fetch<int32_t>(cpu(), values, 2), 9);
  EXPECT_EQ(capped.fetch<int32_t>(cpu(), values, 5), 11);
}

TEST(Builder, RowsThatAreCopiedOrFilled) {
  KernelBuilder k("rows");
  Expr x = k.row<int32_t>("x");
  k.result("copy", x);
  k.result("lengths", broadcast(k.length()));
  k.resultInPlace(x, 7);
  std::vector<int32_t> values = {1, 2, 3};
  Results results = k.finish()(cpu(), values);
  EXPECT_EQ(results["copy"].get<std::vector<int32_t>>(),
            (std::vector{1, 2, 3}));
  EXPECT_EQ(results["lengths"].get<std::vector<int64_t>>(),
            std::vector<int64_t>(3, 3));
  EXPECT_EQ(values, std::vector(3, 7));
}

TEST(Builder, MembersOfAList) {
  KernelBuilder k("members");
  Expr x = k.row<double>("x");
  k.result("places", sum(k.member() * 100 + k.memberStart()));
  k.result("stored", sum(k.asStored(x * 0.1, x)));
  std::vector<double> wide = {1, 0};
  std::vector<float> narrow = {1};
  struct Sums {
    int64_t places;
    double stored;
  };
  auto sums = k.finish().fetch<Sums>(cpu(), List{view(wide), view(narrow)});
  EXPECT_EQ(sums.places, 102);
  EXPECT_EQ(sums.stored, 0.1 + 0.1F);
}

TEST(Builder, SignatureSurvivesTheText) {
  // Names that MLIR also uses.
  KernelBuilder k("tensor");
  Expr x = k.row<uint16_t>("arg0");
  Expr limit = k.scalar("cst", DType::BF16, inf);
  k.requireNonNegative(limit);
  k.resultInPlace(x, x + k.scalar<uint16_t>("true", 65535));
  k.result("f32", limit + 1);
  Kernel built = k.finish();
  EXPECT_EQ(Kernel::fromSource(built.source()).signature(), built.signature());
  EXPECT_EQ(built.signature().arguments[1].defaultBits, 0x7f80);
  EXPECT_EQ(built.signature().arguments[2].defaultBits, 65535);
  std::vector<uint16_t> values(3);
  EXPECT_ERROR(built(cpu(), values, -1), "'cst' must not be negative");
}

TEST(Builder, LongChainsNeedNoStack) {
  KernelBuilder k("chain");
  Expr x = k.row<int32_t>("x");
  for (int i = 0; i < 20'000; ++i)
    x = -x;
  k.result("y", x);
  EXPECT_GT(std::ranges::count(k.finish().source(), '\n'), 20'000);
}

} // namespace
} // namespace tally::test
