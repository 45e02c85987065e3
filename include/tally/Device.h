#ifndef TALLY_DEVICE_H
#define TALLY_DEVICE_H

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace tally {

class Device;

/// Memory of a device, aligned to 256 bytes, and freed when this is dropped.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte *)>>;

/// An ordered queue of work. Any thread may use it.
class Stream {
public:
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  virtual ~Stream() = default;

  virtual Device &device() const = 0;

  /// The CUstream or cudaStream_t, or null on the CPU.
  virtual void *nativeHandle() const = 0;

  /// Copies after all earlier work, and then waits as `synchronize` does.
  virtual void upload(void *toDevice, const void *fromHost, size_t bytes) = 0;
  virtual void download(void *toHost, const void *fromDevice, size_t bytes) = 0;

  /// Waits for all earlier work. Throws an Error, once, if that work found
  /// wrong offsets on a GPU.
  virtual void synchronize() = 0;

private:
  friend class StreamImpl;
  Stream() = default;
};

/// A processor and its memory. It must outlive what it creates.
class Device : public std::enable_shared_from_this<Device> {
public:
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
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

  /// The device's default stream, or on a GPU the caller's own CUstream or
  /// cudaStream_t, which stays the caller's to destroy.
  virtual Stream &stream(void *nativeHandle = nullptr) = 0;

private:
  friend class DeviceImpl;
  Device() = default;
};

/// The host, with this many threads; 0 for one a core that the process may use.
/// There is one Device for each number, which lasts as long as the process.
std::shared_ptr<Device> openCpu(unsigned threads = 0);

/// A GPU. There is one Device for each, which lasts as long as the process.
/// Throws an Error that says why if there is none to use.
std::shared_ptr<Device> openCuda(unsigned ordinal = 0);

/// The GPU that owns this device or managed memory. Null for the host's memory,
/// pinned or not, and if there is no GPU.
std::shared_ptr<Device> cudaDeviceOf(const void *address);

/// The caller's CUstream or cudaStream_t, on the GPU that it belongs to. For a
/// default stream (null, legacy or per-thread) that is the thread's current
/// GPU. Cheap enough to ask for on every call.
Stream &cudaStream(void *nativeHandle = nullptr);

} // namespace tally

#endif // TALLY_DEVICE_H
