#include "compiler/jit/Kernel.h"
#include "test/unit/Support.h"

#include <bit>
#include <cmath>
#include <random>

namespace tally {
namespace {

/// The first leaf and the level of each subtree.
using Places = std::vector<std::pair<uint64_t, unsigned>>;

Places placesOf(const std::vector<Subtree> &subtrees) {
  Places places;
  for (const Subtree &subtree : subtrees)
    places.emplace_back(subtree.firstLeaf, subtree.level);
  return places;
}

Places cut(uint64_t begin, uint64_t end) {
  return placesOf(cutIntoSubtrees(begin, end));
}

TEST(Subtrees, AreMaximalAndAligned) {
  EXPECT_EQ(cut(0, 8 * leafSize), (Places{{0, 3}}));
  EXPECT_EQ(cut(3 * leafSize, 15 * leafSize),
            (Places{{3, 0}, {4, 2}, {8, 2}, {12, 1}, {14, 0}}));
}

TEST(Subtrees, CountARaggedLeaf) {
  EXPECT_EQ(cut(0, 1), (Places{{0, 0}}));
  EXPECT_EQ(cut(0, 3 * leafSize + 1), (Places{{0, 2}}));
  EXPECT_EQ(cut(0, UINT64_MAX), (Places{{0, 54}}));
}

TEST(Subtrees, OfAnEmptyRangeAreNone) {
  EXPECT_EQ(cut(0, 0), Places{});
  EXPECT_EQ(cut(1500, 1500), Places{});
}

TEST(Subtrees, AreSiblingsOnlyUnderOneParent) {
  EXPECT_TRUE(areSiblings({4, 1, {}}, {6, 1, {}}));
  EXPECT_FALSE(areSiblings({2, 1, {}}, {4, 1, {}}));
  EXPECT_FALSE(areSiblings({4, 1, {}}, {6, 0, {}}));
  EXPECT_FALSE(areSiblings({0, 1, {}}, {6, 1, {}}));
}

/// A float sum of widely spread values, whose bits show the shape of the tree.
class Pieces : public testing::Test {
protected:
  static constexpr uint64_t length = 14 * leafSize + 77;

  Pieces() {
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
    std::normal_distribution<float> normal;
    for (float &element : row)
      element = normal(random) * std::exp(2 * normal(random));
  }

  Call callOn(uint64_t begin, uint64_t end) {
    return {{View{device.get(), row.data() + begin, DType::F32, {end - begin}}},
            {View{device.get(), &result, DType::F32, {}}}};
  }
  PartialState reduce(uint64_t begin, uint64_t end,
                      uint64_t rowLength = length) {
    return reducePiece(sum, *stream, callOn(begin, end), {begin, rowLength});
  }
  PartialState merge(const PartialState &lower, const PartialState &upper) {
    return mergePieces(sum, *stream, callOn(0, 0), lower, upper);
  }
  uint32_t finish(const PartialState &state) {
    result = NAN;
    finishPieces(sum, *stream, callOn(0, 0), state);
    return std::bit_cast<uint32_t>(result);
  }

  Kernel sum = Kernel::fromLibrary("sum", DType::F32);
  std::shared_ptr<Device> device = openCpu();
  std::unique_ptr<Stream> stream = device->createStream();
  std::vector<float> row = std::vector<float>(length);
  float result = 0;
};

TEST_F(Pieces, EveryCutIntoThreeGivesTheBitsOfOneLaunch) {
  sum.launch(*stream, callOn(0, length));
  auto expected = std::bit_cast<uint32_t>(result);
  for (uint64_t i = 0; i <= 15; ++i) {
    for (uint64_t j = i; j <= 15; ++j) {
      uint64_t a = std::min(i * leafSize, length);
      uint64_t b = std::min(j * leafSize, length);
      PartialState upper = merge(reduce(a, b), reduce(b, length));
      EXPECT_EQ(placesOf(upper.subtrees), cut(a, length));
      EXPECT_EQ(finish(merge(reduce(0, a), upper)), expected) << a << ' ' << b;
    }
  }
}

TEST_F(Pieces, AnEmptyRowGivesInit) { EXPECT_EQ(finish(reduce(0, 0, 0)), 0u); }

TEST_F(Pieces, MustLieBetweenLeavesOfTheRow) {
  EXPECT_ERROR(reduce(4, 1024), "must begin and end at a multiple of 1024");
  EXPECT_ERROR(reduce(0, 1000), "must begin and end at a multiple of 1024");
  EXPECT_ERROR(reduce(0, 2048, 1024), "passes the row's end");
  EXPECT_ERROR(reduce(2048, 2048, 1024), "passes the row's end");
}

TEST_F(Pieces, OnlyNeighboursMerge) {
  PartialState first = reduce(0, 1024);
  EXPECT_ERROR(merge(first, reduce(2048, 3072)), "must be neighbours");
  EXPECT_ERROR(merge(reduce(1024, 2048), first), "the lower first");
  EXPECT_ERROR(merge(first, reduce(1024, 2048, 4096)), "in one row");
}

TEST_F(Pieces, OnlyAWholeRowFinishes) {
  EXPECT_ERROR(finish(reduce(0, 1024)), "must cover the whole row");
  EXPECT_ERROR(finish(reduce(1024, length)), "must cover the whole row");
}

TEST_F(Pieces, ADamagedStateIsRefused) {
  PartialState state = reduce(0, length);
  state.subtrees.back().state.resize(1000);
  EXPECT_ERROR(finish(state), "holds a state of 1000 bytes");
  EXPECT_ERROR(merge(reduce(0, 0), state), "holds a state of 1000 bytes");
  state.subtrees.pop_back();
  EXPECT_ERROR(finish(state), "does not hold the maximal subtrees");
}

TEST_F(Pieces, NeedAFlatCall) {
  Call call = callOn(0, 1024);
  std::get<View>(call.arguments[0]).strides = {8};
  EXPECT_ERROR(reducePiece(sum, *stream, call, {0, 1024}),
               "needs a call on one row whose tensors are dense");
}

TEST_F(Pieces, NeedAReduction) {
  Operand x = callOn(0, 1024).arguments[0];
  EXPECT_ERROR(reducePiece(Kernel::fromLibrary("combine_sum", DType::F32),
                           *stream, {{x, x}, {x}}, {0, 1024}),
               "cannot run piece by piece");
}

} // namespace
} // namespace tally
