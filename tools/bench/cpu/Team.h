#ifndef TALLY_TOOLS_BENCH_CPU_TEAM_H
#define TALLY_TOOLS_BENCH_CPU_TEAM_H

#include <atomic>
#include <barrier>
#include <functional>
#include <thread>
#include <vector>

namespace tally::bench {

/// Threads that live between samples. The ceilings do not use Tally's pool,
/// whose costs they would then share.
class Team {
public:
  /// The calling thread is one of the `size`.
  explicit Team(unsigned size) : gate(size) {
    for (unsigned i = 1; i < size; ++i)
      helpers.emplace_back([this] {
        for (gate.arrive_and_wait(); task; gate.arrive_and_wait())
          share();
      });
  }

  ~Team() {
    task = nullptr;
    gate.arrive_and_wait();
  }

  unsigned size() const { return helpers.size() + 1; }

  /// Calls `body` with each number below `count`, on whichever thread is free.
  void forEach(size_t count, std::function<void(size_t)> body) {
    task = std::move(body);
    end = count;
    next = 0;
    gate.arrive_and_wait();
    share();
  }

private:
  void share() {
    for (size_t i = next++; i < end; i = next++)
      task(i);
    gate.arrive_and_wait();
  }

  std::barrier<> gate;
  std::function<void(size_t)> task;
  size_t end = 0;
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> helpers;
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_CPU_TEAM_H
