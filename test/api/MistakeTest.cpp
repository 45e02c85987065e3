// Each misuse of the builder or of a call is an Error that names the user's
// line.

#include "test/api/Support.h"

namespace tally::test {
namespace {

using Action = std::function<void()>;

std::string messageOf(const Action &action) {
  try {
    action();
  } catch (const Error &error) {
    return error.what();
  }
  return "no error";
}

std::string prefixOf(std::source_location place = TALLY_HERE) {
  return place.file_name() + (":" + std::to_string(place.line())) + ": ";
}

/// `expect(cause) << action` checks that the error blames the line on which the
/// action starts.
struct Expectation {
  struct Placed {
    template <typename Lambda>
    Placed(Lambda action, std::source_location place = TALLY_HERE)
        : action(action), prefix(prefixOf(place)) {}

    Action action;
    std::string prefix;
  };

  void operator<<(const Placed &mistake) const {
    std::string expected = mistake.prefix + cause;
    EXPECT_EQ(messageOf(mistake.action).substr(0, expected.size()), expected);
  }

  std::string cause;
};

Expectation expect(std::string cause) { return {std::move(cause)}; }

class Mistake : public testing::Test {
protected:
  /// Sums `x` with a combiner that also does this.
  void inCombiner(const Action &action) {
    k.reduce(x, [&](const Expr &a, const Expr &b) {
      action();
      return a + b;
    });
  }

  KernelBuilder k{"k"};
  Expr x = k.row<float>("x"), n = k.row<int32_t>("n");
  Expr byte = k.row<uint8_t>("byte"), s = k.scalar<float>("s");
};

TEST_F(Mistake, MixedTypes) {
  expect("each operand of + must be f32, not i32") << [&] { x + n; };
  expect("each operand of < must be i32, not u8") << [&] { (void)(n < byte); };
  expect("each operand of * must be f32, not i32") << [&] { x *= n; };
  expect("each operand of fma must be f32") << [&] { fma(1, x, n); };
  expect("each choice of select must be f32") << [&] { select(n > 0, x, n); };
  expect("two numbers in a select") << [&] { select(n > 0, 1, 0.5); };
  expect("the condition of select must be bool") << [&] { select(n, x, x); };
  expect("a value for 'x' must be f32") << [&] { k.resultInPlace(x, n); };
  expect("a value for 'x' must be f32") << [&] { k.asStored(n, x); };
}

TEST_F(Mistake, AnOpThatTheTypeLacks) {
  expect("% takes integers, not f32") << [&] { x % 2; };
  expect("& takes integers or bools, not f32") << [&] { x & x; };
  expect("sqrt takes floats, not i32") << [&] { sqrt(n); };
  expect("! takes bools, not i32") << [&] { !n; };
  expect("+ takes integers or floats, not bool") << [&] { isNaN(x) + true; };
  expect("a check takes floats; i32 has no NaN") << [&] { hasNaN(n); };
  expect("cannot bitcast f32 to i64") << [&] { x.bitcast(DType::I64); };
  expect("cannot bitcast u8 to bool") << [&] { byte.bitcast(DType::Bool); };
  expect("asSaturated converts") << [&] { n.asSaturated(DType::I8); };
}

TEST_F(Mistake, ANumberThatDoesNotFit) {
  Expr fp8 = x.as(DType::F8E4M3FN);
  expect("256 does not fit in u8") << [&] { byte + 256; };
  expect("-1 does not fit in u8") << [&] { (void)(byte == -1); };
  expect("2147483648 does not fit in i32") << [&] { n + 0x80000000; };
  expect("the float 0.5 does not fit in i32") << [&] { n * 0.5; };
  expect("1e+39 does not fit in f32") << [&] { x * 1e39; };
  expect("1e-50 does not fit in f32") << [&] { x * 1e-50; };
  expect("inf does not fit in f8e4m3fn") << [&] { minimum(fp8, inf); };
  expect("2 does not fit in bool") << [&] { k.scalar<bool>("b", 2); };
  expect("65520 does not fit in f16") << [&] { k.constant(DType::F16, 65520); };
}

TEST_F(Mistake, NumbersAndExprsConfused) {
  expect("sqrt needs an Expr") << [&] { tally::sqrt(2.0); };
  expect("the default of 't' must be a") << [&] { k.scalar<float>("t", s); };
  expect("the constant must be a number") << [&] { k.constant(s.dtype(), s); };
}

TEST_F(Mistake, RowsAndScalarsConfused) {
  expect("this reduces a row, but was given a scalar") << [&] { sum(max(x)); };
  expect("init must be a scalar") << [&] { k.reduce(x, x, std::plus()); };
  expect("init must be a scalar") << [&] { hasNaN(x, x > 0); };
}

TEST_F(Mistake, NotTheArgumentItself) {
  expect("resultInPlace needs the very") << [&] { k.resultInPlace(x + 1, x); };
  expect("resultInPlace needs the very") << [&] { k.resultInPlace(s, s); };
  expect("asStored needs the very") << [&] { k.asStored(x, -x); };
  expect("requireNonNegative needs the") << [&] { k.requireNonNegative(x); };
}

TEST_F(Mistake, NonNegativeWhereItCannotHold) {
  Expr count = k.scalar<int>("count"), low = k.scalar<float>("low", -1);
  expect("requireNonNegative takes a") << [&] { k.requireNonNegative(count); };
  expect("the default of 'low' is") << [&] { k.requireNonNegative(low); };
}

TEST_F(Mistake, ARowInACombiner) {
  expect("a combiner cannot use an") << [&] { inCombiner([&] { x * 2; }); };
  expect("a combiner cannot ask") << [&] { inCombiner([&] { k.index(); }); };
  auto giveRow = [&](const Expr &, const Expr &) { return x; };
  expect("a combiner cannot use an element") << [&] { k.reduce(x, giveRow); };
}

TEST_F(Mistake, BuildingInACombiner) {
  auto in = [&](const Action &action) { inCombiner(action); };
  expect("a combiner cannot hold a reduction") << [&] { in([&] { sum(x); }); };
  expect("a combiner cannot add a") << [&] { in([&] { k.result("r", s); }); };
  expect("a combiner cannot add an") << [&] { in([&] { k.row<int>("r"); }); };
  expect("a combiner cannot finish") << [&] { in([&] { k.finish(); }); };
}

TEST_F(Mistake, AnExprThatEscapedItsCombiner) {
  Expr escaped = s;
  k.reduce(x, [&](const Expr &a, const Expr &b) { return escaped = a + b; });
  std::string cause = "an Expr is used outside the combiner that computed it";
  expect(cause) << [&] { escaped + 1; };
  expect(cause) << [&] { k.result("r", escaped); };
  expect(cause) << [&] { inCombiner([&] { escaped + 1; }); };
}

TEST_F(Mistake, ACombinerOfTheWrongShape) {
  auto compare = [](const Expr &a, const Expr &b) { return a < b; };
  auto first = [](const Tuple &a, const Tuple &) { return Tuple{a[0]}; };
  Tuple two = {x, n};
  expect("what the combiner returns must be") << [&] { k.reduce(x, compare); };
  expect("the state has 2 fields, but the") << [&] { k.reduce(two, first); };
  expect("the state has 2 fields, but i") << [&] { k.reduce(two, {0}, first); };
  expect("a reduction needs") << [&] { k.reduce(Tuple{}, first); };
  expect("a tuple of 2 has no field 2") << [&] { two[2]; };
}

TEST_F(Mistake, AnExceptionFromACombiner) {
  auto throwing = [](const Expr &, const Expr &) -> Expr {
    throw std::domain_error("mine");
  };
  auto throwingInt = [](const Expr &, const Expr &) -> Expr { throw 7; };
  expect("the combiner threw an exception: m")
      << [&] { k.reduce(x, throwing); };
  expect("the combiner threw something") << [&] { k.reduce(x, throwingInt); };
  try {
    k.reduce(x, throwing);
  } catch (const Error &error) {
    EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
  }
}

TEST_F(Mistake, InAStandardFunctorAlsoNamesTheReduction) {
  auto [line, act] = std::pair(prefixOf(), [&] { k.reduce(x, std::bit_or()); });
  EXPECT_TRUE(
      messageOf(act).ends_with(line + "in the combiner of this reduction"));
}

TEST_F(Mistake, AnExprOfAnotherBuilder) {
  // Its builder is even gone.
  Expr y = KernelBuilder("other").row<float>("y");
  std::string cause = "an Expr from the builder of 'other' is used in another";
  expect(cause) << [&] { x + y; };
  expect(cause) << [&] { k.result("r", y); };
  expect(cause) << [&] { k.reduce(y, std::plus()); };
}

TEST_F(Mistake, BadNames) {
  k.result("x", s);
  expect("kernel 'k' already has an argument") << [&] { k.scalar<int>("x"); };
  expect("kernel 'k' already has a result named") << [&] { k.result("x", s); };
  expect("kernel 'k' already has a result") << [&] { k.resultInPlace(x, x); };
  expect("'a b' is no name") << [&] { k.row<float>("a b"); };
  expect("'' is no name") << [&] { k.result("", s); };
  expect("'2x' is no name") << [&] { KernelBuilder("2x"); };
}

TEST_F(Mistake, ATypeFromABadCast) {
  auto bad = DType(99);
  expect("99 is no DType") << [&] { k.row("y", bad); };
  expect("99 is no DType") << [&] { k.constant(bad, 1); };
  expect("99 is no DType") << [&] { x.as(bad); };
  expect("99 is no DType") << [&] { x.asSaturated(bad); };
  expect("99 is no DType") << [&] { x.bitcast(bad); };
}

TEST_F(Mistake, ArgumentsDeclaredFromTheRight) {
  auto [left, right] = std::array<Location, 2>{TALLY_HERE, TALLY_HERE};
  k.row<float>("b", right);
  EXPECT_ERROR(k.row<float>("a", left), "the compiler declares 'a' after 'b'");
}

TEST_F(Mistake, AnIncompleteKernel) {
  expect("kernel 'k' needs a result") << [&] { k.finish(); };
  KernelBuilder rowless("rowless");
  rowless.result("r", rowless.length());
  expect("kernel 'rowless' needs row()") << [&] { rowless.finish(); };
}

TEST_F(Mistake, UseAfterFinish) {
  k.result("r", sum(x));
  k.finish();
  std::string cause = "kernel 'k' is already finished";
  expect(cause) << [&] { x + 1; };
  expect(cause) << [&] { x.as<float>(); };
  expect(cause) << [&] { k.length(); };
  expect(cause) << [&] { k.constant(DType::I8, 1); };
  expect(cause) << [&] { k.row<float>("y"); };
  expect(cause) << [&] { k.finish(); };
}

TEST_F(Mistake, ATracerSuppliesItsOwnLocation) {
  Location where("step.py", 12);
  EXPECT_ERROR(ExprArg(x, where) + ExprArg(toScalar(1e99), where),
               "step.py:12: 1e+99 does not fit in f32");
  EXPECT_ERROR(sum(s, where), "step.py:12: this reduces a row");
}

TEST(MistakeInACall, BlamesTheLineOfTheCall) {
  using Floats = std::vector<float>;
  const Kernel &sum = lib::sum.of(DType::F32);
  Floats x = {1, 2};
  std::string cause = "sum: the call has one argument too many";
  expect(cause) << [&] { sum(cpu(), x, 0, 0); };
  expect(cause) << [&] { sum(std::ref(cpu()), x, 0, 0); };
  expect(cause) << [&] { sum.fetch<float>(cpu(), x, 0, 0); };
  expect(cause) << [&] { sum.fetch<Floats>(cpu(), x, 0, 0); };
  expect(cause) << [&] { sum.preload(cpu(), x, 0, 0); };
  expect(cause) << [&] { lib::sum(cpu(), x, 0, 0); };
  expect(cause) << [&] { lib::sum.fetch<float>(cpu(), x, 0, 0); };
  expect(cause) << [&] { lib::sum.preload(cpu(), x, 0, 0); };
  expect("sum: the call has no array") << [&] { lib::sum(cpu(), 1); };
  expect("sum: 1e+60 does not fit") << [&] { sum(cpu(), x, 1e60); };
}

TEST(MistakeInACall, BlamesTheLineThatAsksForResults) {
  std::vector<float> x = {1, 2};
  Results total = lib::sum(cpu(), x), none;
  std::string cause = "sum: result 'result' is f32, which i32 cannot hold";
  expect(cause) << [&] { total.get<int>(); };
  expect(cause) << [&] { total.get<std::vector<int>>(); };
  expect("there are no results") << [&] { none.get<std::vector<int>>(); };
}

TEST(AfterAMistake, TheBuilderStillWorks) {
  KernelBuilder k("k");
  Expr x = k.row<int32_t>("x");
  EXPECT_THROW(k.reduce(x, [&](const auto &a, const auto &) { return a + x; }),
               Error);
  EXPECT_THROW(k.scalar<int8_t>("x", 1000), Error);
  k.result("total", sum(x));
  EXPECT_EQ(k.finish().fetch<int64_t>(cpu(), std::vector{1, 2, 3}), 6);
}

TEST(AfterAMove, AKernelStillWorks) {
  Kernel kernel = Kernel::fromLibrary("sum", DType::F32);
  std::vector<Kernel> kernels;
  std::move(&kernel, &kernel + 1, std::back_inserter(kernels));
  EXPECT_EQ(kernel.fetch<float>(cpu(), std::vector{1.0F, 2.0F}), 3);
}

TEST(AfterAMove, ACallAcrossRanksRefusesToWork) {
  const Kernel &sum = lib::sum.of(DType::F32);
  std::vector<float> x = {1, 2};
  CutCall cut(sum, cpu(), sum.makeCall(x), {{0, 2}});
  ShardedCall sharded(sum, cpu(), sum.makeCall(x), {0, 2});
  std::vector<CutCall> cuts;
  std::vector<ShardedCall> shards;
  std::move(&cut, &cut + 1, std::back_inserter(cuts));
  std::move(&sharded, &sharded + 1, std::back_inserter(shards));
  EXPECT_EQ(cuts[0].roundsLeft(), 1u);

  uint64_t record = 0;
  EXPECT_ERROR(cut.roundsLeft(), "was moved from");
  EXPECT_ERROR(cut.reduce(), "was moved from");
  EXPECT_ERROR(cut.merge({}), "was moved from");
  EXPECT_ERROR(cut.advance({}), "was moved from");
  EXPECT_ERROR(cut.finish(), "was moved from");
  EXPECT_ERROR(cut.fetch(), "was moved from");
  EXPECT_ERROR(sharded.recordBytes(), "was moved from");
  EXPECT_ERROR(sharded.writesByPosition(), "was moved from");
  EXPECT_ERROR(sharded.reduce(&record), "was moved from");
  EXPECT_ERROR(sharded.advance(&record, 1), "was moved from");
}

} // namespace
} // namespace tally::test
