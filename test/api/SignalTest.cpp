// Tally in a program that handles signals.

#include "test/api/Support.h"

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

namespace tally::test {
namespace {

std::atomic<int> signalsHandled = 0;

/// While it lives, the thread that made it gets signal after signal, each of
/// which cuts a system call short.
class Interrupter {
public:
  Interrupter() {
    struct sigaction action = {};
    action.sa_handler = [](int) { ++signalsHandled; };
    sigaction(SIGUSR1, &action, nullptr);
    signalsHandled = 0;
    sender = std::jthread([to = pthread_self()](const std::stop_token &stop) {
      for (; !stop.stop_requested(); usleep(100))
        pthread_kill(to, SIGUSR1);
    });
  }

private:
  std::jthread sender;
};

class Signals : public OnDevice {};
TALLY_TEST_ON(Signals, "cpu", "cuda");

TEST_P(Signals, DisturbNeitherACompileNorACall) {
  constexpr int64_t length = 1 << 20;
  auto x = upload(countFrom<int64_t>(1, length));
  Interrupter interrupter;
  KernelBuilder k("interrupted");
  k.result("total", sum(k.row<int64_t>("x") * 6));
  Kernel kernel = k.finish();
  for (int calls = 0; calls < 100 || signalsHandled < 100; ++calls)
    ASSERT_EQ(kernel.fetch<int64_t>(stream(), x), 3 * length * (length + 1));
}

std::set<std::filesystem::path> listThreads() {
  return {std::filesystem::directory_iterator("/proc/self/task"), {}};
}

bool blocks(const std::filesystem::path &thread, int signal) {
  std::ifstream status(thread / "status");
  for (std::string word; status >> word && word != "SigBlk:";)
    continue;
  uint64_t mask = 0;
  status >> std::hex >> mask;
  return (mask >> (signal - 1)) & 1;
}

TEST(CpuThreads, LeaveTheProcesssSignalsToTheProgram) {
  std::vector<float> x(1 << 22, 1);
  // No other test has a pool of this size.
  Stream &stream = openCpu(13)->stream();
  lib::sum.of(DType::F32).preload(stream, x);
  std::set<std::filesystem::path> before = listThreads();
  EXPECT_EQ(lib::sum.fetch<float>(stream, x), x.size());

  std::set<std::filesystem::path> workers = listThreads();
  std::erase_if(workers, [&](auto &thread) { return before.contains(thread); });
  ASSERT_FALSE(workers.empty());
  for (const std::filesystem::path &worker : workers) {
    // A thread blocks everything until it has started.
    while (blocks(worker, SIGBUS))
      std::this_thread::yield();
    EXPECT_TRUE(blocks(worker, SIGINT) && blocks(worker, SIGTERM));
  }
  EXPECT_FALSE(blocks("/proc/thread-self", SIGINT));
}

} // namespace
} // namespace tally::test
