#ifndef TALLY_RUNTIME_PROCESSLOCAL_H
#define TALLY_RUNTIME_PROCESSLOCAL_H

#include <atomic>
#include <cstdint>
#include <memory>

namespace tally {

/// A number that changes in the child of every fork.
uint64_t forkGeneration();

/// A `T` for each process. The child of a fork has none of its parent's other
/// threads, and their locks stay locked, so it abandons the parent's `T`
/// untouched and starts with a new one.
template <typename T>
class ProcessLocal {
public:
  ~ProcessLocal() {
    if (Slot *slot = current.load(); slot->generation == forkGeneration())
      delete slot;
  }

  T &get() {
    Slot *slot = current.load();
    if (slot->generation != forkGeneration()) {
      auto fresh = std::make_unique<Slot>();
      if (current.compare_exchange_strong(slot, fresh.get()))
        slot = fresh.release();
    }
    return slot->value;
  }

private:
  struct Slot {
    uint64_t generation = forkGeneration();
    T value;
  };
  std::atomic<Slot *> current = new Slot;
};

} // namespace tally

#endif // TALLY_RUNTIME_PROCESSLOCAL_H
