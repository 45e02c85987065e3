#ifndef TALLY_RUNTIME_CPU_THREADPOOL_H
#define TALLY_RUNTIME_CPU_THREADPOOL_H

#include "runtime/ProcessLocal.h"

#include <functional>

namespace tally {

/// Runs the groups of launches. Any number of threads may call it at once, and
/// it goes on working in the child of a fork.
class ThreadPool {
public:
  using Task = std::function<void(uint64_t group)>;

  /// `threads` counts the caller. The others start when first needed.
  explicit ThreadPool(unsigned threads);
  ~ThreadPool();

  unsigned size() const { return threads; }

  /// Calls `task` for each group below `groups`, in the default floating-point
  /// environment, and returns when all are done. `task` must not throw.
  void run(uint64_t groups, const Task &task);

private:
  class Workers;

  unsigned threads;
  ProcessLocal<Workers> workers;
};

} // namespace tally

#endif // TALLY_RUNTIME_CPU_THREADPOOL_H
