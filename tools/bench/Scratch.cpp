#include "tools/bench/Scratch.h"

#include "runtime/Submission.h"

#include <algorithm>

namespace tally::bench {
namespace {

/// A stream that notes what work needs, and drops it.
class Meter : public StreamImpl {
public:
  explicit Meter(Device &owner) : owner(owner) {}

  size_t mostBytes() const { return most; }

  void enqueue(const Submission &work) override { reserve(work); }
  void reserve(const Submission &work) override {
    most = std::max(most, work.scratchBytes + work.relayBytes +
                              work.table.size_bytes());
  }

  Device &device() const override { return owner; }
  void *nativeHandle() const override { return nullptr; }
  void synchronize() override {}
  void upload(void *, const void *, size_t) override { refuse(); }
  void download(void *, const void *, size_t) override { refuse(); }
  Buffer borrowMemory(size_t) override { refuse(); }
  Buffer borrowHostMemory(size_t) override { refuse(); }

private:
  [[noreturn]] static void refuse() {
    throw Error("a launch used memory besides its scratch");
  }

  Device &owner;
  size_t most = 0;
};

} // namespace

size_t scratchOf(const Kernel &kernel, const Call &call, Device &device) {
  Meter meter(device);
  kernel.launch(meter, call);
  return meter.mostBytes();
}

} // namespace tally::bench
