#include "test/mpi/Support.h"

#include <bit>
#include <cmath>
#include <random>

using namespace tally;
using namespace tally::test;

namespace {

struct Health {
  int64_t nan, inf, zeros, firstBad;
  float min, max, mean, norm;
};

struct Step {
  bool found;
  float norm;
  int64_t badTensor, badIndex;
};

/// Where each of up to four ranks begins. The last rank takes the rest.
using Starts = std::array<uint64_t, 4>;

} // namespace

static MPI_Comm world = MPI_COMM_WORLD;
static constexpr uint64_t length = 9001;
static constexpr std::array<Starts, 6> layouts = {{
    {0, 1500, 4097, 8191},       // Inside leaves.
    {0, 1024, 4096, 8192},       // Between them.
    {0, 2050, 2051, 2090},       // All inside one leaf.
    {0, 0, 3333, 3333},          // The first and third ranks are empty.
    {0, length, length, length}, // All but the first are.
    {0, 1, length - 1, length},
}};

static Stream &cpu() {
  static const auto device = openCpu(2);
  return device->stream();
}

/// The same on every rank, and of such varied sizes that the order of a sum
/// shows in its bits.
static std::vector<float> makeData(size_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<float> data(count);
  for (float &value : data)
    value = std::ldexp(float(random() % 20001) - 10000, -int(random() % 20));
  return data;
}

template <typename T>
static std::span<T> shareOf(std::vector<T> &data, const Starts &starts,
                            int part = myRank()) {
  auto startOf = [&](int next) {
    return next == countRanks() ? data.size()
                                : std::min<size_t>(starts[next], data.size());
  };
  return std::span(data).subspan(startOf(part),
                                 startOf(part + 1) - startOf(part));
}

static bool haveSameBits(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
}

template <typename T, typename Element>
static void expectBitsOfOneProcess(const Kernel &kernel,
                                   std::vector<Element> data) {
  using Bits = std::array<uint8_t, sizeof(T)>;
  auto expected = std::bit_cast<Bits>(kernel.fetch<T>(cpu(), data));
  for (const Starts &starts : layouts) {
    std::span mine = shareOf(data, starts);
    Cut cut = mpi::cutByRank(world, mine.size());
    EXPECT_EQ(
        std::bit_cast<Bits>(mpi::fetch<T>(world, cut, kernel, cpu(), mine)),
        expected)
        << kernel.signature().name << " at " << testing::PrintToString(starts);
  }
}

TEST(Cuts, GiveTheBitsOfOneProcess) {
  std::vector<float> data = makeData(length);
  expectBitsOfOneProcess<float>(lib::sum.of(DType::F32), data);
  expectBitsOfOneProcess<float>(lib::sum.of(DType::F32), makeData(0));
  expectBitsOfOneProcess<float>(lib::var.of(DType::F32), data);
  data[2050] = INFINITY;
  data[8500] = NAN;
  expectBitsOfOneProcess<Health>(lib::health.of(DType::F32), data);
}

TEST(Cuts, KeepTheTree) {
  // Neither associative nor commutative, so any other tree shows.
  KernelBuilder k("hash");
  Expr x = k.row<uint64_t>("x") + k.index().as<uint64_t>();
  k.result("hash", k.reduce(x, 7, [](const Expr &a, const Expr &b) {
    return a * 1000003 + (b ^ b >> 7) * 31;
  }));
  std::vector<uint64_t> data(length);
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  std::ranges::generate(data, random);
  expectBitsOfOneProcess<uint64_t>(k.finish(), data);
}

TEST(Cuts, NeedNotFollowTheRanks) {
  const Kernel &sum = lib::sum.of(DType::F32);
  std::vector<float> data = makeData(length);
  std::span mine = shareOf(data, layouts[0], countRanks() - 1 - myRank());
  Cut cut = {uint64_t(mine.data() - data.data()), length};
  EXPECT_EQ(mpi::fetch<float>(world, cut, sum, cpu(), mine, 100),
            sum.fetch<float>(cpu(), data, 100));
}

TEST(Cuts, StayWithinTheirCommunicator) {
  int colour = myRank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world, colour, myRank(), &half);
  const Kernel &sum = lib::sum.of(DType::F32);
  std::vector<float> data = makeData(1500 * countRanks(half), colour);
  std::span mine = std::span(data).subspan(1500 * myRank(half), 1500);
  EXPECT_EQ(
      mpi::fetch<float>(half, mpi::cutByRank(half, 1500), sum, cpu(), mine),
      sum.fetch<float>(cpu(), data));
  MPI_Comm_free(&half);
}

TEST(Cuts, TakeARoundForEachStage) {
  KernelBuilder k("softmax");
  Expr x = k.row<float>("x");
  Expr e = exp((x - max(x)) / 4000);
  k.resultInPlace(x, e / sum(e));
  Kernel softmax = k.finish();

  std::vector<float> expected = makeData(length);
  softmax(cpu(), expected);
  for (const Starts &starts : layouts) {
    std::vector<float> data = makeData(length);
    std::span mine = shareOf(data, starts);
    mpi::launch(world, mpi::cutByRank(world, mine.size()), softmax, cpu(),
                mine);
    EXPECT_TRUE(haveSameBits(mine, shareOf(expected, starts)));
  }
}

TEST(Cuts, ReduceTheColumnsOfAMatrixThatIsCutByRows) {
  constexpr uint64_t columns = 3;
  const Kernel &sum = lib::sum.of(DType::F32);
  std::vector<float> data = makeData(length * columns);
  auto expected = sum.fetch<std::vector<float>>(
      cpu(), view(data.data(), {length, columns}), Axes{{0}});

  std::vector<char> lines(length);
  uint64_t count = shareOf(lines, layouts[0]).size();
  Cut cut = mpi::cutByRank(world, count);
  std::vector<float> totals(columns);
  mpi::launch(world, cut, sum, cpu(),
              view(data.data() + cut.first * columns, {count, columns}),
              Axes{{0}}, out(totals));
  EXPECT_TRUE(haveSameBits(totals, expected));
}

TEST(Cuts, ClipAList) {
  const Kernel &clip = lib::unscaleClip.of(DType::F32);
  for (bool overflows : {false, true}) {
    std::vector<std::vector<float>> tensors = {makeData(5), makeData(0),
                                               makeData(length)};
    if (overflows)
      tensors[2][8500] = INFINITY;
    auto clipped = tensors;
    auto expected = clip.fetch<Step>(cpu(), clipped, 0.5, 1);
    EXPECT_EQ(expected.found, overflows);

    std::vector<std::span<float>> mine;
    std::vector<uint64_t> counts;
    counts.reserve(tensors.size());
    for (std::vector<float> &tensor : tensors)
      counts.push_back(mine.emplace_back(shareOf(tensor, layouts[0])).size());
    auto step = mpi::fetch<Step>(world, mpi::cutByRank(world, counts), clip,
                                 cpu(), mine, 0.5, 1);
    EXPECT_EQ(step.found, expected.found);
    EXPECT_EQ(step.norm, expected.norm);
    EXPECT_EQ(step.badTensor, expected.badTensor);
    EXPECT_EQ(step.badIndex, expected.badIndex);
    EXPECT_TRUE(haveSameBits(mine[0], shareOf(clipped[0], layouts[0])));
    EXPECT_TRUE(haveSameBits(mine[2], shareOf(clipped[2], layouts[0])));
  }
}

TEST(Shards, AgreeToRoundingAndAmongRanks) {
  // Dealt out like cards, to all ranks but the second.
  std::vector<float> data = makeData(length), mine;
  for (size_t i = 0; i < length; ++i) {
    int owner = int(i % countRanks());
    if ((owner == 1 ? 0 : owner) == myRank())
      mine.push_back(data[i]);
  }
  const Kernel &var = lib::var.of(DType::F32);
  auto variance = mpi::fetch<float>(world, mpi::shardByRank(world, mine.size()),
                                    var, cpu(), mine);
  auto expected = var.fetch<float>(cpu(), data);
  EXPECT_NEAR(variance, expected, 2e-5 * expected);

  float ofFirst = variance;
  MPI_Bcast(&ofFirst, 1, MPI_FLOAT, 0, world);
  EXPECT_EQ(variance, ofFirst);
}

TEST(Shards, SkipAStepTogether) {
  // Rank r holds r + 1 tensors, and only the very last has a NaN.
  std::vector<std::vector<float>> tensors(myRank() + 1, makeData(100));
  if (myRank() == countRanks() - 1)
    tensors.back()[42] = NAN;
  auto before = tensors;
  Shard shard = mpi::shardByRank(world, 100 * tensors.size(), tensors.size());
  auto step = mpi::fetch<Step>(world, shard, lib::unscaleClip.of(DType::F32),
                               cpu(), tensors, 0.5, 1);
  EXPECT_TRUE(step.found);
  EXPECT_EQ(step.badTensor, countRanks() * (countRanks() + 1) / 2 - 1);
  EXPECT_EQ(step.badIndex, 42);
  EXPECT_TRUE(haveSameBits(tensors[0], before[0]));
}

namespace {

/// Rank 1 makes the mistakes. A rank that missed one would wait until the job's
/// time ran out.
class Mistakes : public testing::Test {
protected:
  void TearDown() override {
    EXPECT_EQ(mpi::fetch<float>(world, cut, sum, cpu(), ones),
              10.0f * float(countRanks()));
  }

  bool errs = myRank() == 1;
  const Kernel &sum = lib::sum.of(DType::F32);
  std::vector<float> ones = std::vector<float>(10, 1);
  Cut cut = mpi::cutByRank(world, ones.size());
  Shard shard = mpi::shardByRank(world, ones.size());
};

} // namespace

TEST_F(Mistakes, InOneRanksCall) {
  EXPECT_ERROR(mpi::fetch<float>(world, cut, sum, cpu(), ones,
                                 arg(errs ? "innit" : "init", 0)),
               "rank 1: sum: has no argument 'innit'");
  View x = view(ones.data(), errs ? DType::I32 : DType::F32, {10});
  EXPECT_ERROR(mpi::fetch<float>(world, shard, sum, cpu(), x),
               "rank 1: sum: argument 'x'");
  EXPECT_ERROR(errs ? mpi::fetch<int>(world, cut, sum, cpu(), ones)
                    : mpi::fetch<float>(world, cut, sum, cpu(), ones),
               "rank 1: sum: (i32) is asked for, but the results "
               "without a place are (f32)");
  float total = 0;
  EXPECT_ERROR(errs ? mpi::launch(world, cut, sum, cpu(), ones)
                    : mpi::launch(world, cut, sum, cpu(), ones, out(&total)),
               "rank 1: sum: result 'result' needs a place");
  EXPECT_EQ(total, 0);
}

TEST_F(Mistakes, BetweenRanks) {
  EXPECT_ERROR(mpi::fetch<float>(world, cut,
                                 errs ? lib::var.of(DType::F32) : sum, cpu(),
                                 ones),
               "rank 0 runs sum(f32, f32) on cuts in 1 round, but rank 1 runs "
               "var(f32, i64)");
  EXPECT_ERROR(mpi::fetch<float>(world, errs ? mpi::Placement(shard) : cut, sum,
                                 cpu(), ones),
               "but rank 1 runs sum(f32, f32) on shards");
  EXPECT_ERROR(mpi::cutByRank(world, std::vector<uint64_t>(errs ? 3 : 2)),
               "rank 0 lists 2 members, but rank 1 lists 3");

  std::vector<float> totals(errs ? 5 : 2);
  EXPECT_ERROR(mpi::launch(world, mpi::shardByRank(world, 2), sum, cpu(),
                           view(ones.data(), {totals.size(), 2}), Axes{{1}},
                           out(totals)),
               "states differ in size");
}

TEST_F(Mistakes, InTheCutsWriteNothing) {
  float total = -1;
  EXPECT_ERROR(mpi::launch(world, Cut{cut.first - errs, cut.length}, sum, cpu(),
                           ones, out(&total)),
               "overlap");
  EXPECT_ERROR(mpi::launch(world, Cut{cut.first, cut.length + 1}, sum, cpu(),
                           ones, out(&total)),
               "rank 0: sum: ");
  EXPECT_EQ(total, -1);
}

TEST_F(Mistakes, InTheCommunicator) {
  EXPECT_ERROR(mpi::cutByRank(MPI_COMM_NULL, 1), "is MPI_COMM_NULL");
  MPI_Comm side = MPI_COMM_NULL, between = MPI_COMM_NULL;
  MPI_Comm_split(world, errs, myRank(), &side);
  MPI_Intercomm_create(side, 0, world, !errs, 0, &between);
  EXPECT_ERROR(mpi::cutByRank(between, 1), "takes no intercommunicator");
  MPI_Comm_free(&between);
  MPI_Comm_free(&side);
}
