#ifndef TALLY_RUNTIME_DEVICE_H
#define TALLY_RUNTIME_DEVICE_H

#include "runtime/Executable.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace tally {

class Device;

/// Memory of a device, aligned to 256 bytes, and freed when this is dropped.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte *)>>;

/// The functions of a Variant, ready to launch on one device.
class Module {
public:
  virtual ~Module() = default;
};

/// An ordered queue of work. Any thread may use it.
class Stream {
public:
  virtual ~Stream() = default;

  virtual Device &device() const = 0;

  /// The CUstream, or null on the CPU.
  virtual void *nativeHandle() const = 0;

  /// Copies after all earlier work, and returns when the copy is done.
  virtual void upload(void *toDevice, const void *fromHost, size_t bytes) = 0;
  virtual void download(void *toHost, const void *fromDevice, size_t bytes) = 0;

  /// Waits for all earlier work.
  virtual void synchronize() = 0;

  /// Gives the value of each term of a plan, for scratch memory at an address.
  using Evaluator = std::function<std::span<const uint64_t>(uint64_t scratch)>;

  /// Queues the launches of `plan`, with scratch memory that no work which can
  /// overlap them shares. Once warm, neither allocates nor waits on a GPU.
  virtual void enqueue(const Module &module, const Plan &plan,
                       size_t scratchBytes, const Evaluator &evaluate) = 0;
};

/// A processor and its memory. It must outlive what it creates.
class Device : public std::enable_shared_from_this<Device> {
public:
  virtual ~Device() = default;

  /// For people: "NVIDIA H200".
  virtual std::string description() const = 0;
  /// What to compile for: "cpu" or "sm_90".
  virtual const std::string &target() const = 0;
  /// Whether the device reads the host's memory, so that nothing need be
  /// copied.
  virtual bool isHost() const = 0;

  virtual Buffer allocate(size_t bytes) = 0;
  virtual std::unique_ptr<Stream> createStream() = 0;
  virtual std::unique_ptr<Module> load(const Variant &variant) = 0;
};

/// The host, with this many threads; 0 for one a core that the process may use.
std::shared_ptr<Device> openCpu(unsigned threads = 0);

/// A GPU. Throws an Error that says why if there is none to use.
std::shared_ptr<Device> openCuda(unsigned ordinal = 0);

} // namespace tally

#endif // TALLY_RUNTIME_DEVICE_H
