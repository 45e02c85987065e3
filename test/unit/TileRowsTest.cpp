// How rows share a tile machine.

#include "compiler/jit/Kernel.h"
#include "runtime/tile/TileDevice.h"
#include "test/unit/Support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tally {
namespace {

const std::string preset = "ipu-mk2";
const std::string small =
    "ipu<tiles = 4, workers = 6, memory = 16384, reserve = 1024>";

/// Two stages, whose combiner shows the shape of the tree.
Kernel twoStages() {
  return Kernel::fromSource(R"(
    tally.kernel @k(%x: tensor<?xi32>) -> (y: tensor<?xi32>, hash: i32) {
      %factor = arith.constant 0x9E3779B1 : i32
      %hash = tally.reduce %x : tensor<?xi32> {
      ^bb0(%a: i32, %b: i32):
        %scaled = arith.muli %a, %factor : i32
        %joined = arith.xori %scaled, %b : i32
        tally.yield %joined : i32
      }
      %y = tally.map (%v = %x : tensor<?xi32>) -> tensor<?xi32> {
        %sum = arith.addi %v, %hash : i32
        tally.yield %sum : i32
      }
      tally.return %y, %hash : tensor<?xi32>, i32
    })");
}

Kernel library(const char *name) {
  return Kernel::fromLibrary(name, DType::F32);
}

TileRows rowsOf(std::vector<uint64_t> lengths, bool areJoined = false) {
  TileRows rows(0, lengths.size());
  rows.lengths = std::move(lengths);
  rows.areJoined = areJoined;
  return rows;
}

/// Up to 10 elements in each row, and none in some.
std::vector<uint64_t> tinyLengths(size_t count) {
  std::vector<uint64_t> lengths(count);
  for (size_t row = 0; row < count; ++row)
    lengths[row] = row * 7 % 11;
  return lengths;
}

uint64_t sum(const std::vector<uint64_t> &values) {
  return std::reduce(values.begin(), values.end());
}

std::vector<uint64_t> elementsByTile(const TilePlan &plan) {
  std::vector<uint64_t> elements(plan.machine.tiles);
  for (size_t tile = 0; tile < plan.mapping.size(); ++tile)
    for (Interval interval : plan.mapping[tile])
      elements[tile] += interval.end - interval.begin;
  return elements;
}

uint64_t bytesLoaded(const TilePlan &plan) {
  uint64_t bytes = 0;
  for (const TileStep &step : plan.steps)
    for (const Copy &copy : step.copies)
      bytes += copy.from.space == Place::Space::Argument ? copy.bytes : 0;
  return bytes;
}

TEST(TileRowPlans, PackShortRowsOntoAllWorkersInTheStepsOfTwo) {
  for (const char *name : {"has_nan", "sum"}) {
    SCOPED_TRACE(name);
    TilePlan plan = planForTiles(library(name), preset, {5, 30'000});
    EXPECT_EQ(plan.steps.size(),
              planForTiles(library(name), preset, {5, 2}).steps.size());
    auto [fewest, most] = std::ranges::minmax(elementsByTile(plan));
    EXPECT_EQ(fewest, 20 * 5u);
    EXPECT_EQ(most, 21 * 5u);
    for (const TileStep &step : plan.steps)
      for (const Vertex &vertex : step.vertices)
        ASSERT_FALSE(plan.codelets[vertex.codelet].isMultiVertex);
  }
}

TEST(TileRowPlans, BalanceSkewedRowsInAFewSteps) {
  std::vector<uint64_t> lengths = tinyLengths(5000);
  lengths[17] = 12'000'001;
  lengths[4000] = 5'000'000;
  std::fill_n(&lengths[2000], 100, 7000);
  for (const char *name : {"has_nan", "sum"}) {
    SCOPED_TRACE(name);
    TilePlan plan = planForTiles(library(name), preset, rowsOf(lengths));
    std::vector<uint64_t> elements = elementsByTile(plan);
    EXPECT_EQ(sum(elements), sum(lengths));
    EXPECT_LE(std::ranges::max(elements), 1.1 * sum(lengths) / elements.size());
    // A sweep, three levels of merging, the total and the finish.
    EXPECT_LE(plan.steps.size(), 13u);
  }
}

TEST(TileRowPlans, LoadARowThatFitsOnceForAllStages) {
  std::vector<uint64_t> lengths = tinyLengths(5000);
  lengths[100] = lengths[101] = 4000;
  lengths[3000] = 50'000;
  TilePlan plan = planForTiles(twoStages(), small, rowsOf(lengths));
  EXPECT_EQ(bytesLoaded(plan), 4 * (sum(lengths) + lengths[3000]));

  // The long row takes 13 rounds, and the others would fill 8 machines.
  EXPECT_GT(plan.rounds, 13u);
  EXPECT_LE(plan.rounds, 13 + 2 * 8u);
}

TEST(TileRowPlans, JoinMembersWithGapsInThreeLevels) {
  std::vector<uint64_t> lengths = tinyLengths(30'000);
  TilePlan plan = planForTiles(twoStages(), preset, rowsOf(lengths, true));
  EXPECT_EQ(plan.rounds, 1u);
  EXPECT_EQ(bytesLoaded(plan), 4 * sum(lengths));
  EXPECT_EQ(std::ranges::count(plan.steps, "merge members", &TileStep::name),
            3);
}

/// The elements of `y`, then the hashes.
std::vector<int32_t> runOnList(const Kernel &kernel, Device &device,
                               const std::vector<uint64_t> &lengths,
                               bool isWhole) {
  std::vector<int32_t> x(sum(lengths));
  std::iota(x.begin(), x.end(), 1);
  std::vector<int32_t> results(x.size() + lengths.size());
  List xs, ys;
  for (uint64_t start = 0; uint64_t length : lengths) {
    xs.push_back({&device, x.data() + start, DType::I32, {length}});
    ys.push_back({&device, results.data() + start, DType::I32, {length}});
    start += length;
  }
  View hashes = {&device, &results[x.size()], DType::I32, {}};
  if (!isWhole)
    hashes.shape = {lengths.size()};
  kernel.launch(*device.createStream(),
                {{xs}, {ys, hashes}, isWhole ? Rows(Whole{}) : Each{}});
  return results;
}

TEST(TileRowPlans, KeepTheTreeOfAListThroughRounds) {
  std::vector<uint64_t> lengths = tinyLengths(5000);
  std::fill_n(&lengths[1000], 1100, 0);
  lengths[2500] = 4000;
  lengths[3000] = 30'001;
  Kernel kernel = twoStages();
  auto tiles = openTile({.machine = small, .checking = true});
  for (bool isWhole : {false, true})
    EXPECT_EQ(runOnList(kernel, *tiles, lengths, isWhole),
              runOnList(kernel, *openCpu(), lengths, isWhole));
}

TEST(TileRowPlans, LoadNothingOfARowThatOnlyGivesTheLength) {
  Kernel indices = Kernel::fromSource(R"(
    tally.kernel @k(%x: tensor<?xi64>) -> (y: tensor<?xi64>) {
      %y = tally.map () -> tensor<?xi64> {
        %i = tally.index
        tally.yield %i : i64
      }
      tally.return %y : tensor<?xi64>
    })");
  auto tiles = openTile({.machine = small, .checking = true});
  auto stream = tiles->createStream();
  std::vector<int64_t> y(6);
  Call call = {{View{tiles.get(), nullptr, DType::I64, {2, 3}}},
               {View{tiles.get(), y.data(), DType::I64, {2, 3}}},
               Axes{{1}}};
  indices.launch(*stream, call);
  EXPECT_EQ(y, (std::vector<int64_t>{0, 1, 2, 0, 1, 2}));
  EXPECT_TRUE(
      indices.emit(*stream, call, Format::Poplar).find("class k_spans") !=
      std::string::npos);
}

TEST(TileRowPlans, CarryFlagsThatTheHostStoresAsFloats) {
  auto tiles = openTile({.machine = small, .checking = true});
  std::vector<float> x = {1, 2, 3, NAN, 5, 6}, flags = {-0.0F, 0, 0.5};
  View view = {tiles.get(), flags.data(), DType::F32, {3}};
  library("has_nan").launch(
      *tiles->createStream(),
      {{View{tiles.get(), x.data(), DType::F32, {3, 2}}, view},
       {view},
       Axes{{1}}});
  EXPECT_EQ(flags, (std::vector<float>{0, 1, 1}));
}

TEST(TileRowPlans, RefuseWhatCannotBePlanned) {
  Kernel sum = library("sum");
  EXPECT_ERROR(planForTiles(withMapping(sum, {{{0, 8}}}), small, {8, 2}),
               "the mapping is for one row");
  EXPECT_ERROR(planForTiles(sum, preset, {1, uint64_t{1} << 40}),
               "at most 4194304 rows, not 1099511627776");
  EXPECT_ERROR(planForTiles(sum, preset, {uint64_t{1} << 62, 1000}),
               "too many rounds");
  std::string cramped =
      "ipu<tiles = 4, workers = 6, memory = 2048, reserve = 1024>";
  for (bool areJoined : {false, true})
    EXPECT_ERROR(planForTiles(sum, cramped, rowsOf({3, 0, 5000}, areJoined)),
                 "the machine is too small");
}

} // namespace
} // namespace tally
