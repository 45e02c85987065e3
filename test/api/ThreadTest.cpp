// Many threads, and a long life. The `tsan` preset is for the first.

#include "test/api/Support.h"

#include <fstream>
#include <latch>
#include <malloc.h>

/// Each PassBuilder holds a count on LLVM's one real file system. That is a
/// function's static, and ThreadSanitizer cannot see the prebuilt LLVM check
/// its guard, so it takes the atomic release to race with the allocation.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char *__tsan_default_suppressions() {
  return "race:llvm::PassBuilder::~PassBuilder\n";
}

namespace tally::test {
namespace {

/// Sums `x * factor`. Each factor is a program of its own.
Kernel buildScaledSum(int64_t factor) {
  KernelBuilder k("scaled_sum");
  k.result("total", sum(k.row<int64_t>("x") * factor));
  return k.finish();
}

class Threads : public OnDevice {};
TALLY_TEST_ON(Threads, "cpu", "cuda");

TEST_P(Threads, EightCompileAndLaunch) {
  constexpr int64_t n = 100'000, total = n * (n - 1) / 2;
  auto x = upload(countFrom<int64_t>(0, n));
  Kernel shared = buildScaledSum(-1);
  std::latch start(8);
  onThreads(8, [&](unsigned thread) {
    // Half have a stream of their own, and pairs build the same program.
    std::unique_ptr<Stream> own = device->createStream();
    Stream &queue = thread % 2 ? *own : stream();
    int64_t factor = 2 + thread / 2;
    start.arrive_and_wait();
    Kernel mine = buildScaledSum(factor);
    for (int round = 0; round < 20; ++round) {
      EXPECT_EQ(mine.fetch<int64_t>(queue, x), factor * total);
      EXPECT_EQ(shared(queue, x).get<int64_t>(), -total);
      EXPECT_EQ(lib::max.fetch<int64_t>(queue, x.first(n - thread)),
                n - thread - 1);
    }
  });
}

struct Memory {
  static Memory measure() {
    struct mallinfo2 heap = mallinfo2();
    Memory memory = {int64_t(heap.uordblks + heap.hblkhd)};
    std::ifstream("/proc/self/statm") >> memory.mapped >> memory.resident;
    memory.mapped *= getpagesize();
    memory.resident *= getpagesize();
    return memory;
  }

  int64_t heap = 0, mapped = 0, resident = 0;
};

class Lifetime : public OnDevice {};
TALLY_TEST_ON(Lifetime, "cpu", "cuda");

/// TALLY_TEST_CYCLES=2000 makes this a long test, with the same bounds.
TEST_P(Lifetime, CompileAndDropLeavesMemoryFlat) {
  const char *wanted = std::getenv("TALLY_TEST_CYCLES");
  int cycles = wanted ? std::stoi(wanted) : 40;
  auto x = upload<int64_t>({1, 2, 3});
  int64_t factor = 1000;
  auto run = [&](int count) {
    for (int i = 0; i < count; ++i, ++factor)
      ASSERT_EQ(buildScaledSum(factor)(stream(), x).get<int64_t>(), 6 * factor);
  };

  setCacheSize(0);
  run(10);
  Memory before = Memory::measure();
  run(cycles);
  Memory after = Memory::measure();
  setCacheSize(256 << 20);
  std::cout << "growth in bytes over " << cycles << " cycles: heap "
            << after.heap - before.heap << ", mapped "
            << after.mapped - before.mapped << ", resident "
            << after.resident - before.resident << '\n';
#if __has_feature(address_sanitizer)
  GTEST_SKIP() << "these figures are of AddressSanitizer's own allocator, "
                  "which reports any leak at exit";
#endif
  EXPECT_LT(after.heap - before.heap, 128 << 10);
  EXPECT_LT(after.mapped - before.mapped, 4 << 20);
  EXPECT_LT(after.resident - before.resident, 4 << 20);
}

} // namespace
} // namespace tally::test
