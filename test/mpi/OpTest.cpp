#include "test/mpi/Support.h"

#include <filesystem>

using namespace tally;
using namespace tally::test;

namespace {

/// The bits of 1, 2 and their sum.
struct Sum {
  DType dtype;
  uint64_t one = 1, two = 2, three = 3;
};

class EveryType : public testing::TestWithParam<Sum> {};

} // namespace

static Kernel makeKernel(const std::function<void(KernelBuilder &)> &write) {
  KernelBuilder k("mine");
  write(k);
  return k.finish();
}

/// A word holds the map x -> high * x + low. To compose maps is associative,
/// and depends on the order of them all.
template <typename Word>
static Word compose(const Word &first, const Word &second) {
  Word high = (second >> 32) * (first >> 32);
  Word low = (second >> 32) * first + second;
  return high << 32 | (low & 0xFFFFFFFF);
}

static Kernel makeCompose() {
  return makeKernel([](KernelBuilder &k) {
    Expr a = k.row<uint64_t>("a");
    Expr b = k.row<uint64_t>("b");
    k.result("both", compose(a, b));
  });
}

/// The maps of ranks [begin, end), composed by a plain loop.
static std::vector<uint64_t> mapsOf(int begin, int end, int count) {
  std::vector<uint64_t> maps(count, 1ull << 32);
  for (uint64_t rank = begin; rank < uint64_t(end); ++rank)
    for (int i = 0; i < count; ++i)
      maps[i] =
          compose(maps[i], (2 * (rank + i) + 3) << 32 | (rank * rank + i));
  return maps;
}

TEST_P(EveryType, Adds) {
  auto [dtype, one, two, three] = GetParam();
  mpi::Op op(lib::combineSum.of(dtype), mpi::Order::Any);
  constexpr int count = 1001;
  size_t width = bytesOf(dtype);
  std::vector<std::byte> mine(count * width), all = mine, expected = mine;
  for (int i = 0; i < count; i += 1 + i % 2) {
    if (i % countRanks() == myRank())
      std::memcpy(&mine[i * width], &one, width);
    if ((i + 1) % countRanks() == myRank())
      std::memcpy(&mine[i * width], &two, width);
    std::memcpy(&expected[i * width], &three, width);
  }
  MPI_Allreduce(mine.data(), all.data(), count, op.datatype(), op,
                MPI_COMM_WORLD);
  EXPECT_TRUE(all == expected);
}

INSTANTIATE_TEST_SUITE_P(
    Op, EveryType,
    testing::Values(Sum{DType::Bool, 1, 1, 1}, Sum{DType::I8}, Sum{DType::U8},
                    Sum{DType::I16}, Sum{DType::U16}, Sum{DType::I32},
                    Sum{DType::U32}, Sum{DType::I64}, Sum{DType::U64},
                    Sum{DType::F8E4M3FN, 0x38, 0x40, 0x44},
                    Sum{DType::F8E5M2, 0x3C, 0x40, 0x42},
                    Sum{DType::F16, 0x3C00, 0x4000, 0x4200},
                    Sum{DType::BF16, 0x3F80, 0x4000, 0x4040},
                    Sum{DType::F32, 0x3F800000, 0x40000000, 0x40400000},
                    Sum{DType::F64, 0x3FF0ull << 48, 0x4000ull << 48,
                        0x4008ull << 48}),
    [](const auto &info) { return std::string(nameOf(info.param.dtype)); });

TEST(Op, RunsTheManualsExample) {
  MPI_Comm comm = MPI_COMM_WORLD;
  int count = 5;
  std::vector<uint16_t> data(count, myRank() < 2 ? 0x3F80 : 0);
  mpi::Op sum(lib::combineSum.of(DType::BF16), mpi::Order::Any);
  MPI_Allreduce(MPI_IN_PLACE, data.data(), count, sum.datatype(), sum, comm);
  EXPECT_EQ(data, std::vector<uint16_t>(count, 0x4000));
}

TEST(Op, KeepsTheOrderOfRanks) {
  mpi::Op op(makeCompose());
  int rank = myRank(), ranks = countRanks();
  // MPI changes algorithm with the size.
  for (int count : {0, 1, 7, 100000}) {
    SCOPED_TRACE(count);
    std::vector<uint64_t> mine = mapsOf(rank, rank + 1, count), got(count);
    MPI_Allreduce(mine.data(), got.data(), count, op.datatype(), op,
                  MPI_COMM_WORLD);
    EXPECT_TRUE(got == mapsOf(0, ranks, count));

    MPI_Scan(mine.data(), got.data(), count, op.datatype(), op, MPI_COMM_WORLD);
    EXPECT_TRUE(got == mapsOf(0, rank + 1, count));

    MPI_Reduce(mine.data(), got.data(), count, op.datatype(), op, 1,
               MPI_COMM_WORLD);
    EXPECT_TRUE(rank != 1 || got == mapsOf(0, ranks, count));

    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, mine.data(), count, op.datatype(), op,
                   MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_TRUE(mine == mapsOf(0, ranks, count));
  }
}

TEST(Op, TellsMpiWhetherItCommutes) {
  const Kernel &kernel = lib::combineSum.of(DType::I32);
  mpi::Op byRank(kernel), any(kernel, mpi::Order::Any);
  int commutes = -1;
  MPI_Op_commutative(byRank, &commutes);
  EXPECT_EQ(commutes, 0);
  MPI_Op_commutative(any, &commutes);
  EXPECT_EQ(commutes, 1);
}

TEST(Op, TakesAnyNameForItsType) {
  mpi::Op longs(lib::combineSum.of(DType::I64));
  for (MPI_Datatype datatype : {MPI_INT64_T, MPI_LONG, MPI_LONG_LONG}) {
    int64_t lower = -5, upper = 2;
    MPI_Reduce_local(&lower, &upper, 1, datatype, longs);
    EXPECT_EQ(upper, -3);
  }

  mpi::Op first(lib::combineSum.of(DType::BF16));
  mpi::Op second(lib::combineSum.of(DType::BF16));
  uint16_t one = 0x3F80, total = one;
  MPI_Reduce_local(&one, &total, 1, first.datatype(), second);
  EXPECT_EQ(total, 0x4000);
}

TEST(Op, WritesInPlaceAndTakesDefaults) {
  mpi::Op op(makeKernel([](KernelBuilder &k) {
    Expr a = k.row<int>("a");
    Expr b = k.row<int>("b");
    k.resultInPlace(b, a * k.scalar<int>("base", 10) + b);
  }));
  std::array lower = {1, 2}, upper = {3, 4};
  MPI_Reduce_local(lower.data(), upper.data(), 2, MPI_INT, op);
  EXPECT_EQ(lower, (std::array{1, 2}));
  EXPECT_EQ(upper, (std::array{13, 24}));
}

TEST(Op, ManyLiveAtOnce) {
  // Each grows the vector, which moves the others.
  std::vector<mpi::Op> ops;
  auto add = [&] {
    ops.emplace_back(
        (ops.size() % 2 ? lib::combineMax : lib::combineSum).of(DType::I32));
  };
  while (ops.size() < 256)
    add();
  EXPECT_ERROR(add(), "256 others are alive");
  ops.pop_back();
  add();

  for (size_t i = 0; i < ops.size(); ++i) {
    int lower = 3, upper = 4;
    MPI_Reduce_local(&lower, &upper, 1, MPI_INT, ops[i]);
    EXPECT_EQ(upper, i % 2 ? 4 : 7) << i;
  }

  ops[0] = std::move(ops[1]);
  int most = myRank();
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, ops[0], MPI_COMM_WORLD);
  EXPECT_EQ(most, countRanks() - 1);
}

TEST(Op, ServesThreadsAtOnce) {
  int level = 0;
  MPI_Query_thread(&level);
  ASSERT_EQ(level, MPI_THREAD_MULTIPLE);
  const Kernel &kernel = lib::combineSum.of(DType::I32);
  mpi::Op shared(kernel);
  onThreads(4, [&](unsigned thread) {
    std::vector<int> step(999, int(thread)), total(999);
    for (int i = 0; i < 50; ++i) {
      mpi::Op own(kernel);
      MPI_Reduce_local(step.data(), total.data(), 999, MPI_INT, own);
      MPI_Reduce_local(step.data(), total.data(), 999, MPI_INT, shared);
    }
    EXPECT_EQ(total, std::vector<int>(999, 100 * int(thread)));
  });
}

// Each compile leaves a file in the cache.
TEST(Op, CompilesNothingInACollective) {
  namespace fs = std::filesystem;
  std::string folder = testing::TempDir() + "tally-mpi-XXXXXX";
  setCacheFolder(mkdtemp(folder.data()));
  auto countFiles = [&] {
    return std::distance(fs::directory_iterator(folder), {});
  };
  mpi::Op op(lib::combineProd.of(DType::F32), mpi::Order::Any, 2);
  auto prepared = countFiles();
  EXPECT_GT(prepared, 0);

  constexpr int most = 1 << 20;
  std::vector<std::byte> from(most * sizeof(float) + 4), to = from;
  for (int count : {0, 1, 2, 33, 1024, 5000, most})
    for (int offset : {0, 1, 4}) {
      MPI_Reduce_local(&from[offset], &to[offset], count, MPI_FLOAT, op);
      MPI_Reduce_local(&from[offset], to.data(), count, MPI_FLOAT, op);
    }
  MPI_Allreduce(from.data(), to.data(), most, MPI_FLOAT, op, MPI_COMM_WORLD);
  EXPECT_EQ(countFiles(), prepared);
  setCacheFolder("");
  fs::remove_all(folder);
}

TEST(Op, RefusesOtherKernels) {
  EXPECT_ERROR(mpi::Op{lib::sum.of(DType::F32)},
               "sum cannot be an MPI_Op: it must take two rows first");

  using Write =
      std::function<void(KernelBuilder &, const Expr &, const Expr &)>;
  auto make = [](const Write &write) {
    mpi::Op op(makeKernel([&](KernelBuilder &k) {
      Expr a = k.row<float>("a");
      write(k, a, k.row<float>("b"));
    }));
  };
  EXPECT_ERROR(
      make([](auto &k, auto &a, auto &b) { k.result("r", sum(a * b)); }),
      "and give one row");
  EXPECT_ERROR(make([](auto &k, auto &a, auto &b) { k.result("r", a < b); }),
               "'a' is f32, but the result is bool");
  EXPECT_ERROR(make([](auto &k, auto &a, auto &b) {
                 k.result("r", a + b * k.scalar("c", DType::F32));
               }),
               "MPI has no value for 'c'");
  EXPECT_ERROR(
      make([](auto &k, auto &a, auto &b) { k.resultInPlace(a, a + b); }),
      "it writes over 'a'");
  EXPECT_ERROR(
      make([](auto &k, auto &a, auto &b) { k.result("r", a + max(b)); }),
      "it reduces");
}

// These end the job, so fatal.test runs each alone.

TEST(Fatal, DISABLED_PredefinedDatatype) {
  mpi::Op op(lib::combineSum.of(DType::F32));
  int value = 1;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT32_T, op, MPI_COMM_WORLD);
}

TEST(Fatal, DISABLED_DerivedDatatype) {
  mpi::Op half(lib::combineSum.of(DType::F16));
  mpi::Op brain(lib::combineSum.of(DType::BF16));
  // Only rank 0 fails, while the others wait for it.
  uint16_t lower = 0, upper = 0;
  if (myRank() == 0)
    MPI_Reduce_local(&lower, &upper, 1, half.datatype(), brain);
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Fatal, DISABLED_DestroyedOp) {
  std::optional<mpi::Op> op(lib::combineSum.of(DType::I32));
  MPI_Comm turns = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &turns);
  // Each rank starts only once those before it have destroyed their ops.
  int value = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  for (int rank = 0; rank < countRanks(); ++rank) {
    if (rank == myRank()) {
      MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, *op, MPI_COMM_WORLD,
                     &request);
      op.reset();
    }
    MPI_Barrier(turns);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}
