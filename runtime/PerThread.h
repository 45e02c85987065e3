#ifndef TALLY_RUNTIME_PERTHREAD_H
#define TALLY_RUNTIME_PERTHREAD_H

#include <utility>

namespace tally {

/// This thread's `T`. Warm calls work in such objects, so that they need not
/// allocate. Unlike a plain thread_local, it can still be used by a destructor
/// that runs as the thread or the process ends.
template <typename T>
T &perThread() {
  static thread_local T *value = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(value, nullptr); }
  };
  auto make = []() __attribute__((noinline, cold)) {
    static thread_local Owner owner;
    return value = new T();
  };
  return *(value ? value : make());
}

} // namespace tally

#endif // TALLY_RUNTIME_PERTHREAD_H
