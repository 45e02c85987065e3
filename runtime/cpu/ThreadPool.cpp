#include "runtime/cpu/ThreadPool.h"

#include "runtime/cpu/DefaultFloatingPoint.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

#include <xmmintrin.h>

namespace tally {
namespace {

/// Neighbouring groups, which continue each other's prefetches.
struct alignas(64) Part {
  std::atomic<uint64_t> next = 0;
  uint64_t end = 0;
};

/// One call of `run`. It lives on the caller's stack.
struct Job {
  /// Runs a part of its own, then helps with the rest until none is left.
  void drain() {
    DefaultFloatingPoint environment;
    size_t own = arrivals++;
    for (size_t turn = 0; turn < parts.size(); ++turn) {
      Part &part = parts[(own + turn) % parts.size()];
      for (uint64_t group = part.next++; group < part.end; group = part.next++)
        task(group);
    }
    // Stores past the cache are not ordered with others.
    _mm_sfence();
  }

  const ThreadPool::Task &task;
  std::span<Part> parts;
  std::atomic<size_t> arrivals = 0;
  /// Workers inside `drain`. Guarded by the workers' mutex.
  unsigned helpers = 0;
};

/// A thread that starts while this lives takes none of the signals that are
/// sent to the process, which the program may be waiting for on one of its own.
class SignalsBlocked {
public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    // These concern the thread that gets them.
    for (int own : {SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP})
      sigdelset(&blocked, own);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
  }
  SignalsBlocked(const SignalsBlocked &) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

private:
  sigset_t before;
};

} // namespace

class ThreadPool::Workers {
public:
  ~Workers() {
    {
      std::lock_guard lock(mutex);
      stopping = true;
    }
    jobPosted.notify_all();
    for (std::thread &thread : threads)
      thread.join();
  }

  /// Runs `job` on this thread, and wakes this many others to help.
  void share(Job &job, unsigned helpers) {
    {
      std::lock_guard lock(mutex);
      grow(helpers);
      jobs.push_back(&job);
    }
    for (unsigned i = 0; i < helpers; ++i)
      jobPosted.notify_one();
    job.drain();

    std::unique_lock lock(mutex);
    std::erase(jobs, &job);
    helperLeft.wait(lock, [&] { return job.helpers == 0; });
  }

private:
  void grow(unsigned count) {
    while (threads.size() < count) {
      try {
        SignalsBlocked blocked;
        threads.emplace_back([this] { work(); });
      } catch (const std::system_error &) {
        // At the system's limit. Fewer threads give the same result, whereas
        // an error here could leave a kernel half run.
        return;
      }
    }
  }

  void work() {
    std::unique_lock lock(mutex);
    while (true) {
      jobPosted.wait(lock, [&] { return stopping || !jobs.empty(); });
      if (stopping)
        return;
      Job &job = *jobs.front();
      ++job.helpers;
      lock.unlock();
      job.drain();
      lock.lock();
      std::erase(jobs, &job);
      if (--job.helpers == 0)
        helperLeft.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable jobPosted;
  std::condition_variable helperLeft;
  /// Those that may still have groups to start.
  std::vector<Job *> jobs;
  std::vector<std::thread> threads;
  bool stopping = false;
};

ThreadPool::ThreadPool(unsigned threads) : threads(threads) {}
ThreadPool::~ThreadPool() = default;

void ThreadPool::run(uint64_t groups, const Task &task) {
  uint64_t useful = std::min<uint64_t>(threads, groups);
  if (useful <= 1) {
    Part whole{.end = groups};
    return Job{task, {&whole, 1}}.drain();
  }
  std::vector<Part> parts(useful);
  for (uint64_t i = 0; i < useful; ++i) {
    parts[i].next = groups * i / useful;
    parts[i].end = groups * (i + 1) / useful;
  }
  Job job{task, parts};
  workers.get().share(job, useful - 1);
}

} // namespace tally
