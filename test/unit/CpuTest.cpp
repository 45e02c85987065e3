#include "compiler/jit/Kernel.h"
#include "runtime/cpu/CpuDevice.h"
#include "test/unit/Support.h"

#include <algorithm>
#include <latch>

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

namespace tally {
namespace {

/// Rounds toward zero, flushes subnormal results and reads subnormals as zero.
constexpr unsigned hostileMode =
    _MM_MASK_MASK | _MM_ROUND_TOWARD_ZERO | _MM_FLUSH_ZERO_ON | 0x40;

bool runsEachGroupOnce(ThreadPool &pool, uint64_t groups) {
  std::vector<std::atomic<int>> runs(groups);
  pool.run(groups, [&](uint64_t group) { ++runs.at(group); });
  return std::ranges::all_of(runs, [](int count) { return count == 1; });
}

/// Runs `action` once on each of the pool's threads. Hangs if one is missing.
void onEveryThread(ThreadPool &pool, const std::function<void()> &action) {
  std::latch all(pool.size());
  pool.run(pool.size(), [&](uint64_t) {
    all.arrive_and_wait();
    action();
  });
}

bool holdsInChild(const std::function<bool()> &check) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60); // Turns a deadlock into a failure.
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

TEST(ThreadPool, RunsEachGroupOnce) {
  for (unsigned threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    for (uint64_t groups : {0, 1, 2, 7, 1000})
      EXPECT_TRUE(runsEachGroupOnce(pool, groups)) << threads << ' ' << groups;
  }
}

TEST(ThreadPool, RunsOneGroupOnTheCaller) {
  std::thread::id runner;
  ThreadPool(4).run(1, [&](uint64_t) { runner = std::this_thread::get_id(); });
  EXPECT_EQ(runner, std::this_thread::get_id());
}

TEST(ThreadPool, ASlowGroupHoldsUpNoOther) {
  std::latch others(99);
  ThreadPool(2).run(100, [&](uint64_t group) {
    if (group == 0)
      others.wait();
    else
      others.count_down();
  });
  EXPECT_TRUE(others.try_wait());
}

TEST(ThreadPool, StartsEachThreadInAPartOfItsOwn) {
  std::latch allStarted(4);
  std::atomic<size_t> started = 0;
  std::array<uint64_t, 4> firsts = {};
  ThreadPool(4).run(100, [&](uint64_t group) {
    if (size_t turn = started++; turn < firsts.size()) {
      firsts[turn] = group;
      allStarted.arrive_and_wait();
    }
  });
  std::ranges::sort(firsts);
  EXPECT_EQ(firsts, (std::array<uint64_t, 4>{0, 25, 50, 75}));
}

TEST(ThreadPool, ServesManyCallersAtOnce) {
  ThreadPool pool(3);
  onThreads(6, [&](unsigned) {
    for (uint64_t groups = 0; groups < 300; ++groups)
      EXPECT_TRUE(runsEachGroupOnce(pool, groups));
  });
}

TEST(ThreadPool, UsesTheDefaultFloatingPointModeAndRestoresTheCallers) {
  onThreads(1, [](unsigned) {
    _mm_setcsr(hostileMode);
    ThreadPool pool(4);
    onEveryThread(pool, [] { EXPECT_EQ(_mm_getcsr(), 0x1F80u); });
    EXPECT_EQ(_mm_getcsr(), hostileMode);
  });
}

TEST(ThreadPool, HasAllItsThreadsInTheChildOfAFork) {
  auto pool = std::make_unique<ThreadPool>(4);
  ASSERT_TRUE(runsEachGroupOnce(*pool, 100));
  EXPECT_TRUE(holdsInChild([&] {
    std::atomic<int> threads = 0;
    onEveryThread(*pool, [&] { ++threads; });
    pool.reset();
    return threads == 4;
  }));
  EXPECT_TRUE(holdsInChild([&] {
    pool.reset(); // Must not wait for the parent's threads.
    return true;
  }));
  EXPECT_TRUE(runsEachGroupOnce(*pool, 100));
}

class Cpu : public testing::Test {
protected:
  /// The bits of the sum of `row`.
  uint32_t sumBits() {
    uint32_t bits = 0;
    sum.launch(*stream,
               {{View{device.get(), row.data(), DType::F32, {row.size()}}},
                {View{device.get(), &bits, DType::F32, {}}}});
    return bits;
  }

  Kernel sum = Kernel::fromLibrary("sum", DType::F32);
  /// A new one, whose threads have not started.
  std::shared_ptr<Device> device = std::make_shared<CpuDevice>(4);
  std::unique_ptr<Stream> stream = device->createStream();
  /// The least subnormal, so that the bits of a sum count its elements.
  std::vector<uint32_t> row = std::vector<uint32_t>(1 << 20, 1);
};

TEST_F(Cpu, KeepsSubnormalsWhateverTheCallersMode) {
  onThreads(1, [&](unsigned) {
    _mm_setcsr(hostileMode);
    EXPECT_EQ(sumBits(), row.size());
    EXPECT_EQ(_mm_getcsr(), hostileMode);
  });
}

TEST_F(Cpu, AChildForkedDuringALaunchCanLaunch) {
  ASSERT_EQ(sumBits(), row.size());
  std::jthread busy([&](const std::stop_token &stop) {
    while (!stop.stop_requested())
      EXPECT_EQ(sumBits(), row.size());
  });
  for (int i = 0; i < 20; ++i)
    ASSERT_TRUE(holdsInChild([&] { return sumBits() == row.size(); }));
}

TEST_F(Cpu, HasAThreadForEachCoreThatItMayUse) {
  onThreads(1, [](unsigned) {
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(openCpu()->description(), "CPU, 1 thread");
    EXPECT_EQ(openCpu(), openCpu(1));
  });
}

TEST_F(Cpu, ThereIsOneForEachNumberOfThreadsAndItLasts) {
  std::array<std::weak_ptr<Device>, 8> opened;
  onThreads(opened.size(), [&](unsigned i) { opened[i] = openCpu(21); });
  for (const std::weak_ptr<Device> &one : opened)
    EXPECT_EQ(one.lock(), openCpu(21));
  EXPECT_NE(openCpu(21), openCpu(22));
}

TEST_F(Cpu, ReportsAFailedAllocation) {
  EXPECT_ERROR(device->allocate(SIZE_MAX / 2), "on the CPU: out of memory");
}

TEST_F(Cpu, RefusesCodeThatIsNoObject) {
  Variant variant;
  variant.code = "not an object";
  EXPECT_ERROR(DeviceImpl::of(*device).load(variant),
               "cannot load host code: ");
}

} // namespace
} // namespace tally
