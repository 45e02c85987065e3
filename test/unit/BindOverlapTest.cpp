// Overlap is decided exactly: here against sets of bytes.

#include "test/unit/BindSupport.h"

#include <algorithm>
#include <bitset>
#include <random>

namespace tally {
namespace {

class BindOverlap : public BindFixture {
protected:
  BindOverlap() { signature = {"k", {tensor("x", F32)}, {tensor("y", F32)}}; }

  bool isRefused() const {
    try {
      bound();
      return false;
    } catch (const Error &error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, " overlaps ", error.what());
      return true;
    }
  }

  int64_t draw(int64_t least, int64_t most) {
    return std::uniform_int_distribution(least, most)(random);
  }

  using Bytes = std::bitset<4096>;

  /// Marks the bytes of a view. Returns false if one was marked already.
  static bool mark(const View &view, Bytes &bytes) {
    Words addresses = {reinterpret_cast<uintptr_t>(view.data)};
    for (size_t axis = 0; axis < view.shape.size(); ++axis)
      for (uint64_t address : Words(addresses))
        for (uint64_t i = 1; i < view.shape[axis]; ++i)
          addresses.push_back(address + i * view.strides[axis]);
    size_t before = bytes.count();
    for (uint64_t address : addresses)
      for (unsigned i = 0; i < bytesOf(view.dtype); ++i)
        bytes.set(address + i);
    return bytes.count() == before + addresses.size() * bytesOf(view.dtype);
  }

  std::mt19937 random{9}; // NOLINT(bugprone-random-generator-seed)
  static constexpr uint64_t base = uint64_t{1} << 40;
};

TEST_F(BindOverlap, TwoViewsAgreeWithTheirBytes) {
  signature.results[0].dtype = F16;
  int refusals = 0, trials = 4000;
  for (int trial = 0; trial < trials; ++trial) {
    Words shape(draw(1, 3));
    std::ranges::generate(shape, [&] { return draw(1, 4); });
    auto drawView = [&](DType dtype) {
      Strides strides(shape.size());
      std::ranges::generate(strides, [&] { return draw(-50, 50); });
      return at(draw(2000, 2060), dtype, shape, strides);
    };
    View x = drawView(F32), y = drawView(F16);
    call = {{x}, {y}};
    Bytes bytes;
    mark(x, bytes);
    bool overlaps = !mark(y, bytes);
    ASSERT_EQ(isRefused(), overlaps) << "trial " << trial;
    refusals += overlaps;
  }
  EXPECT_GT(refusals, trials / 4);
  EXPECT_LT(refusals, trials * 3 / 4);
}

TEST_F(BindOverlap, InterleavedMembersAgreeWithTheirBytes) {
  signature.results[0].inPlaceOf = 0;
  int refusals = 0, trials = 300;
  for (int trial = 0; trial < trials; ++trial) {
    // The columns of a matrix with gaps, one of which is then moved.
    List columns;
    for (uint64_t i = 0; i < 40; ++i)
      columns.push_back(at(1000 + 8 * i, F32, {3}, {320}));
    std::ranges::shuffle(columns, random);
    columns[0] = at(draw(0, 1) ? draw(500, 2200) : 4 * draw(125, 550), F32, {2},
                    {320 * draw(1, 2)});
    call = {{columns}, {}};
    Bytes bytes;
    bool overlaps = !std::ranges::all_of(
        columns, [&](const View &column) { return mark(column, bytes); });
    ASSERT_EQ(isRefused(), overlaps) << "trial " << trial;
    refusals += overlaps;
  }
  EXPECT_GT(refusals, trials / 5);
  EXPECT_LT(refusals, trials * 4 / 5);
}

TEST_F(BindOverlap, LargeViewsThatInterleaveAreApart) {
  constexpr uint64_t n = 1 << 28;
  // Fields of structs, two halves of each row, and strides with a common
  // factor.
  call = {{at(base, F32, {n}, {12})}, {at(base + 4, F32, {n}, {12})}};
  EXPECT_FALSE(isRefused());
  call = {{at(base, F32, {n, 50}, {400, 4})},
          {at(base + 200, F32, {n, 50}, {400, 4})}};
  EXPECT_FALSE(isRefused());
  call = {{at(base, F32, {n}, {24})}, {at(base + 4, F32, {n}, {16})}};
  EXPECT_FALSE(isRefused());
  call.results[0] = at(base + 8, F32, {n}, {16});
  EXPECT_TRUE(isRefused());
}

TEST_F(BindOverlap, TheSameElementsMustBeInTheSameOrder) {
  call = {{at(base, F32, {1, 3, 3}, {7, 12, 4})}, {at(base, F32, {1, 3, 3})}};
  EXPECT_FALSE(isRefused());
  call.arguments[0] = at(base, F32, {1, 3, 3}, {0, 4, 12});
  EXPECT_ERROR(bound(), "result 'y' overlaps argument 'x', but is not exactly");
}

TEST_F(BindOverlap, OnlyWhatIsReadMayOverlapItself) {
  call = {{at(base, F32, {3}, {0})}, {at(base + 64, F32, {3})}};
  EXPECT_FALSE(isRefused());
  std::swap(call.arguments, call.results);
  EXPECT_ERROR(bound(), "result 'y' overlaps itself");
}

TEST_F(BindOverlap, SaysWhenItGivesUp) {
  Strides strides(40);
  std::ranges::generate(strides, [&] { return draw(base << 15, base << 16); });
  Words shape(strides.size(), 2);
  call = {{at(8, F32, shape, Strides(shape.size()))},
          {at(base, F32, shape, strides)}};
  EXPECT_ERROR(bound(), "result 'y' may overlap itself: the strides are too");
}

TEST_F(BindOverlap, AMemberMayBeOnlyItsOwnArgument) {
  for (uint64_t members : {2, 100}) {
    List list;
    for (uint64_t i = 0; i < members; ++i)
      list.push_back(at(base + 64 * (i * 37 % members), F32, {16}));
    call = {{list}, {list}};
    EXPECT_FALSE(isRefused());
    std::get<List>(call.arguments[0])[1] = list[0];
    EXPECT_ERROR(bound(),
                 "member 0 of result 'y' overlaps member 1 of argument 'x'");
  }
}

TEST_F(BindOverlap, TheLastCallsOrderHidesNothing) {
  constexpr uint64_t members = 50;
  List list;
  for (uint64_t i = 0; i < members; ++i)
    list.push_back(at(base + 128 * (i * 37 % members), F32, {16}));
  for (uint64_t moved = 0; moved < members; ++moved)
    for (uint64_t offset : {64, 60}) {
      call = {{List(members, at(8, F32, {16}))}, {list}};
      std::get<List>(call.results[0])[moved].data =
          static_cast<char *>(list[(moved * 7 + 1) % members].data) + offset;
      EXPECT_EQ(isRefused(), offset < 64) << moved;
    }
}

/// Comparing all pairs of these would take many minutes.
TEST_F(BindOverlap, ManyColumnsOfOneMatrix) {
  constexpr int64_t n = 100000;
  List columns;
  for (uint64_t i = 0; i < n; ++i)
    columns.push_back(at(base + 4 * (i * 7919 % n), F32, {8}, {4 * n}));
  call = {{List(n, at(8, F32, {8}))}, {columns}};
  EXPECT_FALSE(isRefused());
  std::get<List>(call.results[0]).back() = columns[5];
  EXPECT_ERROR(bound(),
               "member 99999 of result 'y' overlaps member 5 of result 'y'");
}

} // namespace
} // namespace tally
