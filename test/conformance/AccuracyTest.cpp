// The library against plain loops in long double. The interpreter runs the same
// programs as the compiler, so only these tests can tell that one is wrong.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Subject.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace conformance;
using namespace tally;

using Real = long double;
using Reals = std::vector<Real>;

static Reals decodeAll(DType dtype, const Array &row) {
  Reals values;
  for (uint64_t bits : row)
    values.push_back(decode(dtype, bits));
  return values;
}

template <typename Term>
static Real sumOf(const Reals &values, Term term) {
  return std::transform_reduce(values.begin(), values.end(), Real(0),
                               std::plus(), term);
}

static Real sumOf(const Reals &values) {
  return sumOf(values, std::identity());
}

static Real sumOfSizes(const Reals &values) {
  return sumOf(values, [](Real x) { return std::abs(x); });
}

static Real squaresAbout(const Reals &values, Real centre) {
  return sumOf(values, [&](Real x) { return (x - centre) * (x - centre); });
}

/// The relative error that rule 5 allows a sum, and `extra` more roundings.
static Real tolerance(DType accumulator, size_t count, unsigned extra) {
  return std::ldexp(std::ceil(std::log2(count)) + extra,
                    -precisionOf(accumulator));
}

static testing::AssertionResult isWithin(Real actual, Real expected,
                                         Real bound) {
  if (std::abs(actual - expected) <= bound)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << actual << " is " << actual - expected << " from " << expected
         << ", more than " << bound;
}

namespace {

/// A library kernel whose results are read as numbers.
class Measure {
public:
  Measure(Stream &stream, const std::string &name, DType dtype)
      : stream(stream), subject(name, dtype) {}

  Reals all(const Arrays &arguments) const {
    Arrays results = subject.run(stream, arguments);
    Reals values;
    for (size_t i = 0; i < results.size(); ++i)
      for (uint64_t bits : results[i])
        values.push_back(decode(subject.signature().results[i].dtype, bits));
    return values;
  }
  Real operator()(const Array &row) const { return all({row}).front(); }
  DType resultType() const { return subject.signature().results.back().dtype; }

private:
  Stream &stream;
  Subject subject;
};

} // namespace

static void expectMean(Real actual, const Reals &x, DType accumulator) {
  EXPECT_TRUE(
      isWithin(actual, sumOf(x) / x.size(),
               tolerance(accumulator, x.size(), 4) * sumOfSizes(x) / x.size()))
      << "mean of " << x.size() << " from " << x.front();
}

static void expectNorm(Real actual, const Reals &x, DType accumulator) {
  Real norm = std::sqrt(squaresAbout(x, 0));
  EXPECT_TRUE(
      isWithin(actual, norm, tolerance(accumulator, x.size(), 4) * norm))
      << "norm of " << x.size() << " from " << x.front();
}

static void expectVariance(const Measure &var, DType dtype, const Array &row,
                           uint64_t ddof) {
  Reals x = decodeAll(dtype, row);
  Real expected = squaresAbout(x, sumOf(x) / x.size()) / (x.size() - ddof);
  Real bound = var.resultType() == DType::F32 ? 1e-5 : 1e-12;
  EXPECT_TRUE(
      isWithin(var.all({row, {ddof}}).front(), expected, bound * expected))
      << "variance of " << x.size() << " from " << x.front();
}

static void testMoments(Stream &stream, DType dtype) {
  Measure mean(stream, "mean", dtype), var(stream, "var", dtype),
      norm(stream, "norm", dtype);
  Random random(11);
  for (size_t size : {7, 1000, 50001}) {
    Array row = random.array(dtype, size, Flavour::Wide);
    expectMean(mean(row), decodeAll(dtype, row), mean.resultType());
    expectNorm(norm(row), decodeAll(dtype, row), norm.resultType());
    expectVariance(var, dtype, row, size % 2);
  }
}

static void testSumAndProduct(Stream &stream, DType dtype) {
  Subject sum("sum", dtype), prod("prod", dtype);
  DType wide = sum.signature().results[0].dtype;
  Random random(11);
  Array terms = random.array(dtype, 50001, Flavour::Wide);
  Array factors = random.array(dtype, 2000, Flavour::Tame);
  uint64_t total = sum.run(stream, {terms})[0][0];
  uint64_t product = prod.run(stream, {factors})[0][0];
  Reals x = decodeAll(dtype, terms), y = decodeAll(dtype, factors);
  if (isFloat(dtype)) {
    EXPECT_TRUE(isWithin(decode(wide, total), sumOf(x),
                         tolerance(wide, x.size(), 0) * sumOfSizes(x)));
    Real expected = std::reduce(y.begin(), y.end(), Real(1), std::multiplies());
    EXPECT_TRUE(isWithin(decode(wide, product), expected,
                         tolerance(wide, 1, y.size()) * std::abs(expected)));
    return;
  }
  auto wrap = [](Real value) {
    return value < 0 ? -uint64_t(-value) : uint64_t(value);
  };
  EXPECT_EQ(total, std::transform_reduce(x.begin(), x.end(), uint64_t(0),
                                         std::plus(), wrap));
  EXPECT_EQ(product, std::transform_reduce(y.begin(), y.end(), uint64_t(1),
                                           std::multiplies(), wrap));
}

static bool isSame(Real a, Real b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

static void testSelections(Stream &stream, DType dtype) {
  auto measure = [&](const char *name) { return Measure(stream, name, dtype); };
  Measure min = measure("min"), max = measure("max"),
          argmin = measure("argmin"), argmax = measure("argmax"),
          any = measure("any"), all = measure("all");
  Random random(11);
  for (Flavour flavour : flavours) {
    Array row = random.array(dtype, 5003, flavour);
    Reals x = decodeAll(dtype, row);
    auto nan =
        std::ranges::find_if(x, [](Real value) { return std::isnan(value); });
    auto least = nan != x.end() ? nan : std::ranges::min_element(x);
    auto greatest = nan != x.end() ? nan : std::ranges::max_element(x);
    EXPECT_PRED2(isSame, min(row), *least);
    EXPECT_PRED2(isSame, max(row), *greatest);
    EXPECT_EQ(argmin(row), least - x.begin());
    EXPECT_EQ(argmax(row), greatest - x.begin());
    size_t zeros = std::ranges::count(x, 0);
    EXPECT_EQ(any(row), zeros < x.size());
    EXPECT_EQ(all(row), zeros == 0);
  }
}

static void testCombines(Stream &stream, DType dtype) {
  Random random(11);
  Arrays rows = {random.array(dtype, 300, Flavour::Wide),
                 random.array(dtype, 300, Flavour::Wide)};
  Reals a = decodeAll(dtype, rows[0]), b = decodeAll(dtype, rows[1]);
  auto combine = [&](const char *name) {
    return Measure(stream, name, dtype).all(rows);
  };
  Reals sum = combine("combine_sum"), prod = combine("combine_prod"),
        min = combine("combine_min"), max = combine("combine_max");
  // One rounding of a double's result is one rounding of the exact result.
  auto expected = [&](size_t i, auto op) {
    if (dtype == DType::Bool)
      return Real(op(a[i], b[i]) != 0);
    return decode(dtype, isFloat(dtype)
                             ? encode(dtype, op(double(a[i]), double(b[i])))
                             : op(rows[0][i], rows[1][i]) & maskOf(dtype));
  };
  for (size_t i = 0; i < a.size(); ++i) {
    ASSERT_PRED2(isSame, sum[i], expected(i, std::plus())) << i;
    ASSERT_PRED2(isSame, prod[i], expected(i, std::multiplies())) << i;
    ASSERT_EQ(min[i], std::min(a[i], b[i])) << i;
    ASSERT_EQ(max[i], std::max(a[i], b[i])) << i;
  }
}

static void testHealth(Stream &stream, DType dtype) {
  Measure health(stream, "health", dtype);
  DType accumulator = health.resultType();
  Random random(11);
  for (Flavour flavour : {Flavour::Wide, Flavour::Sparse, Flavour::Special}) {
    Array row = random.array(dtype, 9001, flavour);
    // Many of the largest value have a norm that is not finite.
    if (isFloat(dtype))
      std::erase_if(row, [&](uint64_t bits) {
        return (bits & ~signBitOf(dtype)) == largestFinite(dtype);
      });
    Reals x = decodeAll(dtype, row), finite = x;
    auto isBad = [](Real value) { return !std::isfinite(value); };
    std::erase_if(finite, isBad);
    Real nans = sumOf(x, [](Real value) { return Real(std::isnan(value)); });
    auto bad = std::ranges::find_if(x, isBad);
    auto rounded = [&](Real value) {
      return decode(accumulator, encode(accumulator, value));
    };

    Reals results = health.all({row});
    EXPECT_EQ(Reals(results.begin(), results.begin() + 6),
              (Reals{nans, x.size() - finite.size() - nans,
                     Real(std::ranges::count(x, 0)),
                     Real(bad == x.end() ? -1 : bad - x.begin()),
                     rounded(std::ranges::min(finite)),
                     rounded(std::ranges::max(finite))}));
    expectMean(results[6], finite, accumulator);
    expectNorm(results[7], finite, accumulator);
  }
}

/// `count` values from `scale` / 2 to `scale`.
static Array rowNear(DType dtype, Real scale, size_t count, Random &random) {
  Array row(count);
  std::ranges::generate(
      row, [&] { return encode(dtype, scale * (3 + random.real()) / 4); });
  return row;
}

static void testRange(Stream &stream, DType dtype) {
  Measure mean(stream, "mean", dtype), norm(stream, "norm", dtype),
      health(stream, "health", dtype);
  DType accumulator = mean.resultType();
  Real largest = decode(dtype, largestFinite(dtype));
  Real smallest = decode(dtype, smallestNormal(dtype));
  Random random(11);
  for (size_t size : {1, 3, 10000, 16384})
    for (const Array &row : {Array(size, largestFinite(dtype)),
                             rowNear(dtype, -largest, size, random),
                             rowNear(dtype, 4 * smallest, size, random)}) {
      expectMean(mean(row), decodeAll(dtype, row), accumulator);
      expectMean(health.all({row})[6], decodeAll(dtype, row), accumulator);
    }

  // From subnormal elements whose norm is just normal, up to the largest norm.
  Real stride = std::pow(largest / smallest, Real(1) / 24);
  for (unsigned step = 0; step <= 24; ++step) {
    Real scale =
        std::max(smallest / 32, smallest / 128 * std::pow(stride, step));
    Array row = rowNear(dtype, scale, 10000, random);
    expectNorm(norm(row), decodeAll(dtype, row), accumulator);
    expectNorm(health.all({row})[7], decodeAll(dtype, row), accumulator);
    // One element that weighs as much as all the others.
    row[step] = encode(dtype, 75 * scale);
    expectNorm(norm(row), decodeAll(dtype, row), accumulator);
  }
  for (uint64_t bits : {largestFinite(dtype), smallestNormal(dtype)})
    expectNorm(norm({0, bits, 0}), {0, decode(dtype, bits), 0}, accumulator);
}

static void testScaleCheck(Stream &stream, DType dtype) {
  Subject subject("scale_check", dtype);
  DType accumulator = subject.signature().arguments[1].dtype;
  Random random(11);
  for (Flavour flavour : {Flavour::Wide, Flavour::Special})
    for (double scale : {0.001, 1000.0}) {
      Array row = random.array(dtype, 5003, flavour), scaled = row;
      uint64_t scaleBits = encode(accumulator, scale), found = 0,
               overflowed = 0;
      for (uint64_t &bits : scaled) {
        double value = decode(dtype, bits),
               factor = decode(accumulator, scaleBits);
        found |= !std::isfinite(value);
        if (!std::isfinite(value))
          continue;
        bits = encode(dtype,
                      decode(accumulator, encode(accumulator, value * factor)));
        overflowed |= !std::isfinite(decode(dtype, bits));
      }
      EXPECT_EQ(subject.run(stream, {row, {scaleBits}}),
                (Arrays{scaled, {found}, {overflowed}}));
    }
}

static const TestFamily family([] {
  auto add = [](const std::string &name, DType dtype,
                void (*test)(Stream &, DType)) {
    addDeviceTest("Accuracy", name + "_" + std::string(nameOf(dtype)),
                  [=](Stream &stream) { test(stream, dtype); });
  };
  for (const DTypeInfo &type : dtypes) {
    add("Rule5_SumAndProduct", type.dtype, testSumAndProduct);
    add("Rule8_Selections", type.dtype, testSelections);
    add("Rule11_Moments", type.dtype, testMoments);
    add("Rule11_Combines", type.dtype, testCombines);
    add("Rule11_Health", type.dtype, testHealth);
  }
  for (DType dtype : floatTypes) {
    add("Rule11_EndsOfTheRange", dtype, testRange);
    add("Rule11_ScaleCheck", dtype, testScaleCheck);
  }
});

DEVICE_TEST(Accuracy, Rule11_VarianceBesideAHugeMean) {
  Measure var(stream, "var", DType::F32);
  Random random(11);
  for (size_t size : {100, 5000, 300001})
    for (auto [mean, first] : {std::pair(1e7, 1e7),
                               {-1e7, -1e7 + 1000},
                               {1e7, 0},
                               {0, 1e7},
                               {0, 300}}) {
      Array row(size);
      std::ranges::generate(
          row, [&] { return encode(DType::F32, mean + 3 * random.real()); });
      row.front() = encode(DType::F32, first);
      expectVariance(var, DType::F32, row, 0);
    }
}
