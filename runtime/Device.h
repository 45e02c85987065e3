// What the runtime asks of devices and streams, beyond what their users can.

#ifndef TALLY_RUNTIME_DEVICE_H
#define TALLY_RUNTIME_DEVICE_H

#include "runtime/Executable.h"
#include "tally/Device.h"

#include <future>
#include <span>

namespace tally {

/// The functions of a Variant, ready to launch on one device.
class Module {
public:
  virtual ~Module() = default;
};

struct Submission;

/// Every Stream is one of these.
class StreamImpl : public Stream {
public:
  static StreamImpl &of(Stream &stream) {
    return static_cast<StreamImpl &>(stream);
  }

  /// Queues the launches, with scratch memory that no work which can overlap
  /// them shares. Once warm, neither allocates nor waits on a GPU.
  virtual void enqueue(const Submission &submission) = 0;

  /// Whether work is being recorded in a graph, and not run.
  virtual bool isCapturing() const { return false; }

  /// Allocates what `enqueue` would, and queues nothing.
  virtual void reserve(const Submission &submission) = 0;

  /// Memory for work on this stream alone, so it may be dropped while that
  /// work is queued. Throws an Error during a capture.
  virtual Buffer borrowMemory(size_t bytes) = 0;

  /// Memory that kernels can write, and the host can read after a wait.
  virtual Buffer borrowHostMemory(size_t bytes) = 0;

  /// As `synchronize`, but may return as soon as the predicate holds, which is
  /// about what the queued work writes to the host's memory.
  virtual void waitUntil(const std::function<bool()> &) { synchronize(); }
};

/// Every Device is one of these.
class DeviceImpl : public Device {
public:
  static DeviceImpl &of(Device &device) {
    return static_cast<DeviceImpl &>(device);
  }
  static const DeviceImpl &of(const Device &device) {
    return static_cast<const DeviceImpl &>(device);
  }

  virtual std::unique_ptr<Module> load(const Variant &variant) = 0;

  /// Gets ready for a `load` while the caller compiles for it. `tag` tells that
  /// code from other code. Dropping the result waits.
  virtual std::future<void> expectLoad(size_t /*tag*/) { return {}; }

  /// Whether the processor has one of Executable::features.
  virtual bool hasFeature(std::string_view) const { return false; }

  /// Drops from a key what this device's code does not depend on.
  virtual void generalize(VariantKey &key) const = 0;

  /// If kernels cannot reach the memory at an address, what it is instead.
  virtual std::optional<std::string>
  describeForeignMemory(const void *address) const = 0;
};

} // namespace tally

#endif // TALLY_RUNTIME_DEVICE_H
