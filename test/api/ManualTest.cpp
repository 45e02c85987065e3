// Runs the manual's fragments of C++. test/manual/examples.py checks that they
// are here word for word.

#include "test/api/Support.h"

namespace tally::test {
namespace {

using Floats = std::vector<float>;

class Manual : public OnDevice {};
TALLY_TEST_ON(Manual, "cpu", "cuda");

TEST_P(Manual, OneLineForms) {
  Stream &stream = this->stream();
  auto x = upload<float>({3, 4});
  const void *bytes = x.data();
  DType dtype = DType::F32;
  size_t n = 2;

  float total = lib::sum.fetch<float>(stream, x);
  Results peak = lib::max(stream, x);
  float length = lib::norm.fetch<float>(stream, view(bytes, dtype, {n}));

  EXPECT_EQ(total, 7);
  EXPECT_EQ(peak.get<float>(), 4);
  EXPECT_EQ(length, 5);
}

TEST_P(Manual, ATupleAndItsResults) {
  KernelBuilder k("peak");
  Expr x = k.row<float>("x");
  Expr one = k.constant(DType::I64, 1);
  Tuple top = k.reduce({x, one}, [](const Tuple &a, const Tuple &b) {
    Expr most = maximum(a[0], b[0]);
    return Tuple{most,
                 select(a[0] == most, a[1], 0) + select(b[0] == most, b[1], 0)};
  });
  k.result("value", top[0]);
  k.result("count", top[1]);
  Kernel peak = k.finish();

  Stream &stream = this->stream();
  auto use = [&](std::span<float> x) {
    struct Peak {
      float value;
      int64_t count;
    };
    Results results = peak(stream, x);
    auto count = results["count"].get<int64_t>();
    Peak both = results.get<Peak>();
    Peak fetched = peak.fetch<Peak>(stream, x);

    EXPECT_EQ(count, 3);
    EXPECT_EQ(std::tie(both.value, both.count), std::tuple(4, 3));
    EXPECT_EQ(std::tie(fetched.value, fetched.count), std::tuple(4, 3));

    peak.preload(stream, x);
    Call call = peak.makeCall(x);
    Cost cost = peak.costOf(stream, call);
    std::string ptx = peak.emit("sm_90", Format::Assembly);
    const std::string &mlir = peak.source();

    EXPECT_EQ(cost.passes, 1);
    EXPECT_GE(cost.launches, 1);
    EXPECT_NE(ptx.find(".target sm_90"), std::string::npos);
    EXPECT_TRUE(mlir.starts_with("tally.kernel @peak"));
  };
  use(upload<float>({4, 1, 4, -9, 4}));
}

TEST_P(Manual, StagesAndRows) {
  KernelBuilder k("softmax");
  Expr x = k.row<float>("x");
  Expr e = exp(x - max(x));
  k.resultInPlace(x, e / sum(e));
  Kernel softmax = k.finish();

  Stream &stream = this->stream();
  auto logits = upload<float>({1000, 1000, 7, -inf});
  size_t rows = 2, columns = 2;
  std::vector tensors = {upload<float>({3, 4}), upload<float>({inf})};
  auto norms = upload(Floats(2));
  float *found = upload<float>({0}).data();

  softmax(stream, view(logits.data(), {rows, columns}), Axes{{1}});
  lib::norm(stream, tensors, Each(), out(norms));
  lib::scaleCheck(stream, tensors, 0.5, carry("found", found));

  EXPECT_EQ(download(logits), (Floats{0.5, 0.5, 1, 0}));
  EXPECT_EQ(download(norms), (Floats{5, inf}));
  EXPECT_EQ(download(tensors[0]), (Floats{1.5, 2}));
  EXPECT_EQ(download(found), 1);
}

TEST_P(Manual, Thrust) {
  Stream &stream = this->stream();
  auto x = upload<float>({1, -4, 2}), y = upload<float>({3, 1, 5});
  auto z = upload(Floats(3));

  float total = lib::sum.fetch<float>(stream, x, 10);

  float most = lib::max.fetch<float>(stream, x);

  int64_t place = lib::argmin.fetch<int64_t>(stream, x);

  bool bad = lib::hasNaN.fetch<bool>(stream, x);

  EXPECT_EQ(std::tie(total, most, place, bad), std::tuple(9, 2, 1, false));

  KernelBuilder k("several");
  Expr a = k.row<float>("a");
  Expr b = k.row<float>("b");
  k.result("dot", sum(a * b));
  k.result("positive", sum(a > 0));
  k.result("peak", k.reduce(abs(a), 0, maximum));
  k.result("z", fma(2, a, b));

  struct Several {
    float dot;
    int64_t positive;
    float peak;
  };
  auto several = k.finish().fetch<Several>(stream, x, y, out("z", z));

  EXPECT_EQ(std::tie(several.dot, several.positive, several.peak),
            std::tuple(9, 2, 4));
  EXPECT_EQ(download(z), (Floats{5, -7, 9}));
}

TEST_P(Manual, Cub) {
  Stream &stream = this->stream();
  auto x = upload<float>({1, -4, 2}), sums = upload(Floats(2));
  auto offsets = upload<int>({0, 2, 3});
  float *total = upload(Floats(1)).data();
  int64_t *index = upload<int64_t>({0}).data();

  lib::sum(stream, x, out(total));

  lib::argmax(stream, x, out(index));

  lib::sum(stream, x, Segments{view(offsets)}, out(sums));

  EXPECT_EQ(download(total), -1);
  EXPECT_EQ(download(index), 2);
  EXPECT_EQ(download(sums), (Floats{-3, 2}));
}

TEST_P(Manual, PlainCalls) {
  Stream &stream = this->stream();
  size_t rows = 2, columns = 2;
  float *matrix = upload<float>({1, 2, 3, 4}).data();
  float *totals = upload(Floats(rows)).data();

  Kernel sum = Kernel::fromLibrary("sum", DType::F32);
  View x{.data = matrix, .dtype = DType::F32, .shape = {rows, columns}};
  View perRow{.data = totals, .dtype = DType::F32, .shape = {rows}};

  sum.launch(stream, {{x}, {perRow}, Axes{{1}}});
  Scalar total = sum.fetch(stream, {{x}, {}})[0];

  EXPECT_EQ(download(std::span(totals, rows)), (Floats{3, 7}));
  EXPECT_EQ(total.bits, toScalar(10.0F).bits);
}

TEST_P(Manual, Cuts) {
  Stream &stream = this->stream();
  Kernel kernel = lib::sum.of(DType::F32);
  auto theirs = upload<float>({1, 2}), mine = upload<float>({4, 8, 16});
  uint64_t first = 2, n = 5;
  auto gatherFromAllRanks = [&](const Partial &own) {
    CutCall other(kernel, stream, kernel.makeCall(theirs), {{0, n}});
    return std::vector{other.reduce(), own};
  };

  CutCall call(kernel, stream, kernel.makeCall(mine), {{first, n}});
  while (call.roundsLeft() != 0)
    call.advance(gatherFromAllRanks(call.reduce()));
  std::vector<Scalar> results = call.fetch();

  EXPECT_EQ(results.at(0).bits, toScalar(31.0F).bits);
}

TEST_P(Manual, Shards) {
  Stream &stream = this->stream();
  KernelBuilder k("normalize");
  Expr x = k.row<float>("x");
  k.resultInPlace(x, x / sum(x));
  Kernel kernel = k.finish();
  auto mine = upload<float>({1, 3});
  uint64_t before = 2, n = 4, ranks = 2;
  uint8_t *record = upload(std::vector<uint8_t>(256)).data();
  uint8_t *records = upload(std::vector<uint8_t>(512)).data();
  // The other rank has the same elements.
  auto allGather = [&](uint8_t *from, uint8_t *to, size_t bytes) {
    std::vector<uint8_t> own = download(std::span(from, bytes));
    for (size_t rank = 0; rank < ranks; ++rank)
      stream.upload(to + rank * bytes, own.data(), bytes);
  };

  ShardedCall call(kernel, stream, kernel.makeCall(mine),
                   {.first = before, .length = n});
  while (call.roundsLeft() != 0) {
    call.reduce(record);
    allGather(record, records, call.recordBytes());
    call.advance(records, ranks);
  }
  call.finish();

  EXPECT_EQ(download(mine), (Floats{0.125, 0.375}));
}

} // namespace
} // namespace tally::test
