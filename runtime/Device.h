// What the runtime asks of devices and streams, beyond what their users can.

#ifndef TALLY_RUNTIME_DEVICE_H
#define TALLY_RUNTIME_DEVICE_H

#include "runtime/Executable.h"
#include "tally/Device.h"

#include <span>

namespace tally {

/// The functions of a Variant, ready to launch on one device.
class Module {
public:
  virtual ~Module() = default;
};

/// The addresses that a stream chooses for a plan. See Term::Kind.
struct Workspace {
  uint64_t scratch = 0;
  uint64_t table = 0;
  uint64_t status = 0;
};

/// One run of a plan.
struct Submission {
  const Module &module;
  const Plan &plan;
  size_t scratchBytes = 0;
  /// To be placed on the device before the first launch.
  std::span<const uint64_t> table;
  /// Gives the value of each term of the plan.
  std::function<std::span<const uint64_t>(const Workspace &)> evaluate;
};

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

  /// Allocates what `enqueue` would for these sizes.
  virtual void reserve(size_t scratchBytes, size_t tableWords) = 0;

  /// Memory for work on this stream alone, so it may be dropped while that
  /// work is queued. Throws an Error during a capture.
  virtual Buffer borrowMemory(size_t bytes) = 0;

  /// Memory that kernels can write, and the host can read after a wait. Throws
  /// an Error if the stream cannot be waited for.
  virtual Buffer borrowHostMemory(size_t bytes) = 0;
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
