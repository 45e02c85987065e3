// Calls on the caller's memory.

#include "test/api/Support.h"

namespace tally::test {
namespace {

class Calls : public OnDevice {};
TALLY_TEST_ON(Calls, "cpu", "cuda");

using Floats = std::vector<float>;

TEST_P(Calls, ResultsStayUntilAskedFor) {
  auto x = upload(countFrom(1.0F, 3000));
  Results total = lib::sum(stream(), x);
  // An earlier result is an argument, and a dropped one harms no other.
  Results twice = lib::sum(stream(), x, lib::sum(stream(), x));
  lib::sum(stream(), x.first(10));
  EXPECT_EQ(total.view().device, device.get());
  EXPECT_EQ(total.get<float>(), 4'501'500);
  EXPECT_EQ(twice["result"].get<double>(), 9'003'000);
  EXPECT_EQ(lib::sum.fetch<float>(stream(), x, arg("init", 5)), 4'501'505);
}

TEST_P(Calls, AnArgumentKeepsAnEarlierResult) {
  auto x = upload<float>({1, 2, 4});
  Argument peak = arg("init", lib::max(stream(), x));
  std::vector<Argument> listed = {x, lib::min(stream(), x)};
  std::vector<Results> later(8);
  for (Results &sum : later)
    sum = lib::sum(stream(), x);
  EXPECT_EQ(lib::sum.fetch<float>(stream(), x, peak), 11);
  EXPECT_EQ(lib::sum.fetch<float>(stream(), listed), 8);
}

TEST_P(Calls, ACallKeepsAnEarlierResult) {
  auto x = upload<float>({1, 2, 4});
  float *total = upload<float>({0}).data();
  const Kernel &sum = lib::sum.of(DType::F32);
  Call direct = sum.makeCall(x, lib::max(stream(), x), out(total));
  Call listed =
      sum.makeCall(std::vector<Argument>{x, lib::min(stream(), x)}, out(total));
  std::vector<Results> later(8);
  for (Results &other : later)
    other = lib::sum(stream(), x);
  sum.launch(stream(), direct);
  EXPECT_EQ(download(total), 11);
  sum.launch(stream(), listed);
  EXPECT_EQ(download(total), 8);
}

TEST_P(Calls, ArrayResults) {
  auto a = upload<float>({1, 2, 3}), b = upload<float>({10, 20, 30});
  EXPECT_EQ(lib::combineSum.fetch<Floats>(stream(), a, b),
            (Floats{11, 22, 33}));
  EXPECT_EQ(lib::combineSum(stream(), a, b).get<std::vector<double>>(),
            (std::vector<double>{11, 22, 33}));
  EXPECT_EQ(lib::combineSum.fetch<Floats>(stream(), a.first(0), b.first(0)),
            Floats());
  EXPECT_EQ(lib::combineSum(stream(), a, b, out(a)).size(), 0);
  EXPECT_EQ(download(a), (Floats{11, 22, 33}));
}

TEST_P(Calls, ATotalCarriesOver) {
  auto x = upload<float>({1, 2});
  float *total = upload<float>({100}).data();
  for (int i = 0; i < 3; ++i)
    lib::sum(stream(), x, total, out(total));
  EXPECT_EQ(download(total), 109);
}

TEST_P(Calls, AFlagCarriesOverAsBoolU8OrF32) {
  auto check = [&](auto *flag, auto *stored) {
    auto step = [&](float value) {
      lib::scaleCheck(stream(), upload<float>({1, value}), 0.5,
                      carry("found", flag));
      return download(stored);
    };
    EXPECT_EQ(step(2), 0);
    EXPECT_EQ(step(nan), 1);
    EXPECT_EQ(step(2), 1);
  };
  uint8_t *bytes = upload<uint8_t>({0, 0}).data();
  float *real = upload<float>({0}).data();
  check(reinterpret_cast<bool *>(bytes), bytes);
  check(bytes + 1, bytes + 1);
  check(real, real);
}

struct Particle {
  char tag;
  double mass;
  float speed, energy;
};

struct Totals {
  double mass;
  int64_t fastest;
};

TEST_P(Calls, FieldsOfStructs) {
  KernelBuilder k("particles");
  Expr mass = k.row<double>("mass"), speed = k.row<float>("speed");
  k.result("energy", mass.as<float>() * speed * speed / 2);
  k.result("mass", sum(mass));
  k.result("fastest", argmax(speed));
  Kernel kernel = k.finish();

  auto all = upload<Particle>({{'a', 2, 3, 0}, {'b', 4, 5, 0}, {'c', 6, 1, 0}});
  std::vector<Argument> fields = {field(all, &Particle::mass),
                                  field(all, &Particle::speed),
                                  out(all, &Particle::energy)};
  Totals *placed = upload<Totals>({{}}).data();
  kernel(stream(), fields, out(placed, &Totals::mass, &Totals::fastest));
  for (Totals totals :
       {download(placed), kernel.fetch<Totals>(stream(), fields),
        kernel(stream(), fields).get<Totals>()})
    EXPECT_EQ(std::tie(totals.mass, totals.fastest), std::tuple(12, 1));
  Particle second = download(all)[1];
  EXPECT_EQ(std::tie(second.tag, second.mass, second.speed, second.energy),
            std::tuple('b', 4, 5, 50));
}

TEST_P(Calls, IndicesNeedNoMemory) {
  KernelBuilder k("squares");
  Expr i = k.indices("i");
  k.result("total", sum(i * i));
  Kernel squares = k.finish();
  for (int64_t n : {0, 1, 100'003})
    EXPECT_EQ(squares.fetch<int64_t>(stream(), indices(n)),
              (n - 1) * n * (2 * n - 1) / 6);
  EXPECT_ERROR(lib::sum(stream(), indices(3)), "null address");
}

TEST_P(Calls, AxesAndSegments) {
  auto x = upload<float>({1, 2, 3, 4, 5, 6});
  View matrix = view(x.data(), {2, 3});
  EXPECT_EQ(lib::sum.fetch<Floats>(stream(), matrix, Axes{{0}}),
            (Floats{5, 7, 9}));
  Results rows =
      lib::sum(stream(), Axes{{-1}}, matrix, upload<float>({10, 20}));
  EXPECT_EQ(rows.view().shape, std::vector<uint64_t>{2});
  EXPECT_EQ(rows.get<Floats>(), (Floats{16, 35}));
  auto offsets = upload<int32_t>({0, 1, 1, 6});
  EXPECT_EQ(lib::sum.fetch<Floats>(stream(), x, Segments{view(offsets)}),
            (Floats{1, 0, 20}));
}

TEST_P(Calls, Lists) {
  std::vector tensors = {upload<float>({1, 2}), upload<float>({}),
                         upload<float>({4})};
  EXPECT_EQ(lib::sum.fetch<float>(stream(), tensors), 7);
  EXPECT_EQ(lib::sum.fetch<Floats>(stream(), tensors, Each()),
            (Floats{3, 0, 4}));
  EXPECT_EQ(lib::sum.fetch<float>(stream(), List()), 0);
}

TEST_P(Calls, AMixedListRunsTheNarrowestTypeThatHoldsIt) {
  View half = view(upload<uint16_t>({0x3c01}).data(), DType::F16, {1});
  View brain = view(upload<uint16_t>({0x7f00}).data(), DType::BF16, {1});
  Results least = lib::min(stream(), List{half, brain});
  EXPECT_EQ(least.view().dtype, DType::F32);
  EXPECT_EQ(least.get<float>(), 1 + 0x1p-10F);
  least = lib::min(
      stream(), List{view(upload<uint8_t>({200})), view(upload<int8_t>({-3}))});
  EXPECT_EQ(least.view().dtype, DType::I16);
  EXPECT_EQ(least.get<int>(), -3);
}

TEST_P(Calls, PreloadTouchesNothing) {
  auto x = upload<float>({8});
  lib::scaleCheck.preload(stream(), x, 0.5);
  lib::scaleCheck.of(DType::F32).preload(stream(), x, 0.5);
  EXPECT_EQ(download(x), Floats{8});
}

TEST(Library, HasAFunctionForEachKernel) {
  std::vector<std::string> names;
  for (const LibraryFunction &function :
       {lib::sum,         lib::prod,       lib::min,         lib::max,
        lib::any,         lib::all,        lib::argmin,      lib::argmax,
        lib::mean,        lib::var,        lib::norm,        lib::hasNaN,
        lib::hasNaNOrInf, lib::combineSum, lib::combineProd, lib::combineMin,
        lib::combineMax,  lib::scaleCheck, lib::unscaleClip, lib::health})
    names.push_back(function.of(DType::F16).signature().name);
  EXPECT_TRUE(std::ranges::is_permutation(names, Kernel::libraryNames()));
}

TEST(Library, KeepsOneKernelForEachTypeAndAccumulator) {
  EXPECT_EQ(&lib::sum.of(DType::F32), &LibraryFunction("sum").of(DType::F32));
  EXPECT_EQ(lib::sum.of(DType::F32).signature().results[0].dtype, DType::F32);
  EXPECT_EQ(lib::sum.of(DType::F32, DType::F64).signature().results[0].dtype,
            DType::F64);
}

class WrongCall : public testing::Test {
protected:
  Floats x = {8, 8};
  float one = 0;
};

TEST_F(WrongCall, Names) {
  EXPECT_ERROR(lib::sum(cpu(), x, arg("start", 1)),
               "sum: has no argument 'start', only x, init");
  EXPECT_ERROR(lib::sum(cpu(), x, out("total", &one)),
               "sum: has no result 'total', only result");
  EXPECT_ERROR(lib::sum(cpu(), x, 1, arg("init", 2)),
               "argument 'init' is given twice");
  EXPECT_ERROR(LibraryFunction("total")(cpu(), x), "has no kernel 'total'");
}

TEST_F(WrongCall, TooMuchOrTooLittle) {
  EXPECT_ERROR(lib::sum(cpu(), x, 0, &one), "one argument too many");
  EXPECT_ERROR(lib::sum(cpu(), x, out(&one), out(&one)), "one result too many");
  EXPECT_ERROR(lib::sum(cpu(), x, Whole(), Axes{{0}}), "says twice how");
  EXPECT_ERROR(lib::sum(cpu(), x, out(Each())), "take one number, array or");
  EXPECT_ERROR(lib::sum(cpu(), 1), "sum: the call has no array");
  EXPECT_ERROR(lib::scaleCheck(cpu(), x), "'scale' is missing");
  EXPECT_ERROR(lib::combineSum(cpu(), List{view(x)}, List{view(x)}),
               "result 'result' is a list, so it needs out()");
}

TEST_F(WrongCall, APointerIsNoArray) {
  EXPECT_ERROR(lib::sum(cpu(), x.data()), "a pointer has no length");
  EXPECT_ERROR(lib::sum(cpu(), view(x.data(), {2, 1}), Axes{{1}}, out(&one)),
               "result 'result' has shape []");
}

TEST_F(WrongCall, ANumberThatDoesNotFit) {
  EXPECT_ERROR(lib::scaleCheck(cpu(), x, 1e60),
               "1e+60 does not fit in f32, the type of argument 'scale'");
  EXPECT_ERROR(lib::var(cpu(), x, 0.5), "the float 0.5 does not fit in i64");
}

TEST_F(WrongCall, ConstIsNeverWritten) {
  const Floats fixed = x;
  EXPECT_ERROR(lib::scaleCheck(cpu(), fixed, 2), "read-only");
  EXPECT_ERROR(lib::scaleCheck(cpu(), List{view(fixed)}, 2), "read-only");
  EXPECT_ERROR(lib::sum(cpu(), x, out(fixed.data())), "read-only");
  EXPECT_EQ(fixed, x);
}

TEST_F(WrongCall, ATemporaryContainerIsOnlyRead) {
  EXPECT_EQ(lib::sum.fetch<float>(cpu(), Floats{1, 2}), 3);
  EXPECT_ERROR(lib::combineSum(cpu(), x, x, out(Floats(x))), "read-only");
  EXPECT_ERROR(lib::scaleCheck(cpu(), Floats(x), 2), "read-only");
}

TEST_F(WrongCall, AFetchIsCheckedBeforeAnythingIsWritten) {
  using Three = std::array<bool, 3>;
  EXPECT_ERROR(lib::scaleCheck.fetch<Three>(cpu(), x, 2), "3 are asked for");
  EXPECT_ERROR(lib::sum.fetch<int>(cpu(), x), "is f32, which i32 cannot hold");
  EXPECT_ERROR(lib::sum.fetch<float>(cpu(), view(x.data(), {2, 1}), Axes{{1}}),
               "result 'result'");
  EXPECT_ERROR(lib::combineSum.fetch<float>(cpu(), x, x), "is an array");
  EXPECT_ERROR(lib::scaleCheck.fetch<std::vector<uint8_t>>(cpu(), x, 2),
               "1 is asked for");
  EXPECT_EQ(x, (Floats{8, 8}));
}

TEST_F(WrongCall, ResultsThatAreNotThere) {
  Results flags = lib::scaleCheck(cpu(), x, 1);
  EXPECT_ERROR(flags["x"], "those without a place are found, overflowed");
  EXPECT_ERROR(flags[2], "no result 2 among 2");
  EXPECT_ERROR(flags.view(), "pick one with []");
  EXPECT_ERROR(flags.get<bool>(), "1 is asked for");
  EXPECT_ERROR(lib::combineSum(cpu(), x, x).get<float>(), "std::vector");
  EXPECT_ERROR(lib::sum(cpu(), x, out(&one)).get<float>(), "no results here");
}

TEST_F(WrongCall, SpansThatOverlapOrDiffer) {
  Floats data = {1, 2, 3};
  std::span first = std::span(data).first(2), last = std::span(data).last(2);
  EXPECT_ERROR(lib::combineSum(cpu(), first, x, out(last)), "overlaps");
  EXPECT_ERROR(lib::sum(cpu(), data, out(&data[2])), "overlaps");
  EXPECT_ERROR(lib::combineSum(cpu(), data, x, out(x)), "do not broadcast");
  EXPECT_ERROR(lib::sum(cpu(), data, out(x)), "must be a scalar");
  EXPECT_EQ(data, (Floats{1, 2, 3}));
}

TEST(CallFacts, ResultShape) {
  const Kernel &sum = lib::sum.of(DType::F32);
  Call call = {{View{.shape = {2, 3, 4}}}, {}, Axes{{1}}};
  EXPECT_EQ(sum.resultShape(call, 0), (std::vector<uint64_t>{2, 4}));
  EXPECT_ERROR(sum.resultShape(call, 1), "sum: there is no result 1 among 1");
}

TEST(CallFacts, CommonType) {
  using enum DType;
  auto of = [](DType a, DType b) {
    return commonType({{.dtype = a, .shape = {}}, {.dtype = b, .shape = {}}});
  };
  EXPECT_EQ(of(F16, F16), F16);
  EXPECT_EQ(of(F16, BF16), F32);
  EXPECT_EQ(of(U8, I8), I16);
  EXPECT_EQ(of(U64, I64), F64);
  EXPECT_EQ(commonType({}), F32);
}

TEST_F(WrongCall, AResultOfAnotherStream) {
  std::unique_ptr<Stream> other = cpu().device().createStream();
  EXPECT_ERROR(lib::sum(*other, x, lib::sum(cpu(), x)),
               "argument 'init' is a result of another stream");
}

TEST_F(WrongCall, ATypeFromABadCast) {
  auto bad = DType(99);
  EXPECT_ERROR(lib::sum(cpu(), view(x.data(), bad, {2})), "99 is no DType");
  EXPECT_ERROR(lib::sum(cpu(), List{view(&one, bad, {1})}), "99 is no DType");
  EXPECT_ERROR(lib::sum(cpu(), x, Scalar{bad}), "a number of an unknown type");
}

TEST_F(WrongCall, AResultTooLargeToStore) {
  View huge = view(&one, {uint64_t(1) << 62}, {0});
  EXPECT_ERROR(lib::combineSum(cpu(), huge, huge), "too large");
}

} // namespace
} // namespace tally::test
