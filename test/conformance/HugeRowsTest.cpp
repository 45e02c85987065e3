// More than 2^32 elements in each kind of row, against answers known in
// advance.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/LongRow.h"
#include "test/conformance/harness/StagedScene.h"

#include <cmath>
#include <map>

using namespace conformance;
using namespace tally;
using enum DType;

static constexpr uint64_t twoTo31 = uint64_t(1) << 31, twoTo32 = 2 * twoTo31;
static constexpr uint64_t total = twoTo32 + (1 << 17);

/// All other bytes are 1. These rise, so a row's last one is its greatest.
static const std::map<uint64_t, int8_t> marks = {{77, 10},
                                                 {twoTo31 + 5, 20},
                                                 {twoTo32 - 2, 30},
                                                 {twoTo32 + 33, 40},
                                                 {twoTo32 + 70001, 50}};

/// The sum needs no order, and the search for the greatest follows the tree.
static constexpr const char *kernelText = R"(
  tally.kernel @marks(%x: tensor<?xi8>)
      -> (x: tensor<?xi8> in_place, sum: i64, index: i64) {
    %negated, %wide, %indices = tally.map (%v = %x : tensor<?xi8>)
        -> (tensor<?xi8>, tensor<?xi64>, tensor<?xi64>) {
      %zero = arith.constant 0 : i8
      %minus = arith.subi %zero, %v : i8
      %term = tally.cast %v : i8 to i64
      %i = tally.index
      tally.yield %minus, %term, %i : i8, i64, i64
    }
    %sum, %max, %index = tally.reduce %wide, %x, %indices
        : tensor<?xi64>, tensor<?xi8>, tensor<?xi64> {
    ^bb0(%a0: i64, %a1: i8, %a2: i64, %b0: i64, %b1: i8, %b2: i64):
      %c0 = arith.addi %a0, %b0 : i64
      %second = arith.cmpi sgt, %b1, %a1 : i8
      %c1 = arith.select %second, %b1, %a1 : i8
      %c2 = arith.select %second, %b2, %a2 : i64
      tally.yield %c0, %c1, %c2 : i64, i8, i64
    }
    tally.return %negated, %sum, %index : tensor<?xi8>, i64, i64
  })";

namespace {

/// The bytes that make up a row.
struct Extent {
  uint64_t first = 0;
  uint64_t length = 0;
  uint64_t step = 1;

  bool holds(uint64_t position) const {
    return position >= first && (position - first) % step == 0 &&
           (position - first) / step < length;
  }
};

/// The marked bytes on a device.
struct Marked : LongRow {
  explicit Marked(Stream &stream) : LongRow(stream, total, 1), stream(stream) {
    for (auto [position, value] : marks)
      set(position, value);
  }

  /// Launches the kernel, whose rows are those of `extents`.
  void test(const Operand &x, const Rows &rows,
            const std::vector<Extent> &extents);

  Stream &stream;
};

} // namespace

void Marked::test(const Operand &x, const Rows &rows,
                  const std::vector<Extent> &extents) {
  Array results(2 * extents.size());
  Buffer memory = stream.device().allocate(results.size() * sizeof(uint64_t));
  auto result = [&](size_t first) {
    return View{&stream.device(), memory.get() + first * sizeof(uint64_t), I64,
                std::holds_alternative<Whole>(rows) ? Shape{}
                                                    : Shape{extents.size()}};
  };
  Kernel::fromSource(kernelText)
      .launch(stream,
              {{x}, {Omitted(), result(0), result(extents.size())}, rows});
  stream.download(results.data(), memory.get(),
                  results.size() * sizeof(uint64_t));

  for (size_t row = 0; row < extents.size(); ++row) {
    uint64_t sum = extents[row].length, index = 0;
    for (auto [position, value] : marks)
      if (extents[row].holds(position)) {
        sum += value - 1;
        index = (position - extents[row].first) / extents[row].step;
      }
    ASSERT_EQ(results[row], sum) << "row " << row;
    ASSERT_EQ(results[extents.size() + row], index) << "row " << row;
  }

  Array probes = {0, twoTo31 - 1, twoTo31, twoTo32 - 1, twoTo32, total - 1};
  Random random(32);
  for (auto [position, value] : marks)
    probes.insert(probes.end(), {position, random.between(0, total - 1),
                                 random.between(twoTo32, total - 1)});
  for (uint64_t position : probes) {
    int value = marks.contains(position) ? marks.at(position) : 1;
    bool isInARow = std::ranges::any_of(
        extents, [&](const Extent &extent) { return extent.holds(position); });
    EXPECT_EQ(get(position), isInARow ? -value : value) << "byte " << position;
  }
}

static std::vector<Extent> extentsBetween(const Array &offsets) {
  std::vector<Extent> extents;
  for (size_t i = 0; i + 1 < offsets.size(); ++i)
    extents.push_back({offsets[i], offsets[i + 1] - offsets[i]});
  return extents;
}

static void testOneRow(Stream &stream) {
  Marked bytes(stream);
  bytes.test(bytes.view(I8, {total - 1}), Whole(), {{0, total - 1}});
}

static void testAxis(Stream &stream, uint64_t width, int64_t axis) {
  Marked bytes(stream);
  uint64_t height = total / width;
  std::vector<Extent> extents(axis == 0 ? width : height);
  for (uint64_t i = 0; i < extents.size(); ++i)
    extents[i] =
        axis == 0 ? Extent{i, height, width} : Extent{i * width, width};
  bytes.test(bytes.view(I8, {height, width}), Axes{{axis}}, extents);
}

/// Two rows of this length fit only if they share their memory.
static void testIndexAlongAnAxis(Stream &stream) {
  Marked bytes(stream);
  View x = bytes.view(I8, {2, total - 16});
  x.strides = {16, 1};
  Subject argmax("argmax", I8);
  Scene scene = Scene::ofArrays(argmax.signature(), {2, 0}, Axes{{1}});
  StagedScene staged(stream, scene);
  staged.call.arguments[0] = x;
  argmax.kernel().launch(stream, staged.call);
  uint64_t last = marks.rbegin()->first;
  EXPECT_EQ(staged.collect(), (std::vector<Arrays>{{{last}}, {{last - 16}}}));
}

template <typename Offset>
static void testSegments(Stream &stream, DType dtype,
                         const std::vector<Offset> &offsets) {
  Marked bytes(stream);
  Buffer memory = stream.device().allocate(offsets.size() * sizeof(Offset));
  stream.upload(memory.get(), offsets.data(), offsets.size() * sizeof(Offset));
  bytes.test(
      bytes.view(I8, {total}),
      Segments{{&stream.device(), memory.get(), dtype, {offsets.size()}}},
      extentsBetween({offsets.begin(), offsets.end()}));
}

static List listOf(const LongRow &bytes, DType dtype, const Array &offsets) {
  List list;
  for (const Extent &extent : extentsBetween(offsets))
    list.push_back(bytes.view(dtype, {extent.length}, extent.first));
  return list;
}

static void testEach(Stream &stream) {
  Marked bytes(stream);
  Array offsets = {0, 16, 16, twoTo32 + 4096, total - 3};
  bytes.test(listOf(bytes, I8, offsets), Each(), extentsBetween(offsets));
}

static void testWholeList(Stream &stream) {
  Marked bytes(stream);
  Array offsets = {0, 16, twoTo31 + 4096, twoTo31 + 4096, twoTo32 + 64, total};
  bytes.test(listOf(bytes, I8, offsets), Whole(), {{0, total}});
}

static void testUnscaleClip(Stream &stream) {
  Kernel kernel = Kernel::fromLibrary("unscale_clip", F8E5M2);
  auto byteOf = [](double value) { return int8_t(encode(F8E5M2, value)); };
  LongRow bytes(stream, total, byteOf(1));
  auto clip = [&](uint64_t end) {
    Array results;
    for (Scalar result :
         kernel.fetch(stream, {{listOf(bytes, F8E5M2, {0, 16, 16, end}),
                                Scalar{F32, encode(F32, 2)},
                                Scalar{F32, encode(F32, INFINITY)}},
                               {}}))
      results.push_back(result.bits);
    return results;
  };
  bytes.set(twoTo32 + 100, byteOf(INFINITY));
  EXPECT_EQ(clip(total), (Array{1, encode(F32, INFINITY), 2, twoTo32 + 84}));

  constexpr uint64_t end = twoTo31 + 70001;
  Array results = clip(end);
  EXPECT_EQ(results[0], 0u);
  EXPECT_NEAR(decode(F32, results[1]), 2 * std::sqrt(end), 0.05);
  for (uint64_t position : Array{0, twoTo31, end - 1, end})
    EXPECT_EQ(bytes.get(position), byteOf(position < end ? 2 : 1));
}

static const TestFamily family([] {
  // The simulator would take minutes over each.
  auto add = [](const std::string &name, void (*body)(Stream &)) {
    addDeviceTest("Huge", "Rule6_Past32Bits_" + name, body, Tiles::LeftOut);
  };
  add("OneRow", testOneRow);
  add("ShortRows", [](Stream &stream) { testAxis(stream, 2048, 1); });
  add("LongRows", [](Stream &stream) { testAxis(stream, total / 2, 1); });
  add("Columns", [](Stream &stream) { testAxis(stream, 256, 0); });
  add("IndexAlongAnAxis", testIndexAlongAnAxis);
  add("Segments", [](Stream &stream) {
    testSegments<int64_t>(stream, I64,
                          {3, 9, twoTo32 + 40, twoTo32 + 40, twoTo32 + 47,
                           twoTo32 + 70000, total - 1});
  });
  add("UnsignedOffsets", [](Stream &stream) {
    testSegments<uint32_t>(
        stream, U32, {twoTo31 - 9, twoTo31 + 9, twoTo32 - 9000, twoTo32 - 1});
  });
  add("Each", testEach);
  add("WholeList", testWholeList);
  add("UnscaleClip", testUnscaleClip);
});
