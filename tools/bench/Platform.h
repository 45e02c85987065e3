#ifndef TALLY_TOOLS_BENCH_PLATFORM_H
#define TALLY_TOOLS_BENCH_PLATFORM_H

#include "tally/Device.h"
#include "tally/Error.h"
#include "tools/bench/Timing.h"
#include "tools/bench/Work.h"

namespace tally::bench {

/// A device with the buffers that all its rows use, and what the benchmark
/// needs of it beyond Tally's runtime.
class Platform {
public:
  /// Runs recorded launches once and returns the seconds that they took.
  using Replay = std::function<double()>;

  Platform(std::shared_ptr<Device> opened, size_t bufferBytes)
      : device(std::move(opened)), stream(device->createStream()),
        bufferBytes(bufferBytes),
        memory(device->allocate(3 * bufferBytes + resultBytes)) {}
  virtual ~Platform() = default;

  /// The operands that lie `offset` bytes into each tensor's buffer.
  Operands operandsAt(size_t offset) const {
    std::byte *a = memory.get() + offset;
    return {a, a + bufferBytes, a + 2 * bufferBytes,
            memory.get() + 3 * bufferBytes};
  }

  /// These run after earlier work, on multiples of 16 bytes.
  virtual void set(std::byte *to, std::byte value, size_t bytes) = 0;
  virtual void copy(std::byte *to, const std::byte *from, size_t bytes) = 0;
  virtual bool equal(const std::byte *a, const std::byte *b, size_t bytes) = 0;

  /// Repeats the first `period` bytes of `data` until `bytes` are filled.
  void repeat(std::byte *data, size_t period, size_t bytes) {
    for (size_t done = period; done < bytes; done *= 2)
      copy(data + done, data, std::min(done, bytes - done));
  }
  bool repeats(const std::byte *data, size_t period, size_t bytes) {
    return bytes <= period || equal(data, data + period, bytes - period);
  }

  /// `waits` is as in Contender.
  virtual Replay record(std::function<void()> launches, bool waits) = 0;

  /// Plain kernels that move the bytes of `work` and do next to nothing else.
  virtual std::vector<Contender> ceilings(const Work &work) = 0;
  virtual std::vector<Contender> peers(const Work &work) = 0;
  /// For f32 sums of `a`, by i64 offsets in `b`, into `out`.
  virtual std::vector<Contender> segmentPeers(uint64_t segments) = 0;
  virtual std::vector<Contender> fusedPeers(Fused kernel, uint64_t count) = 0;
  /// The versions of the libraries behind the peers.
  virtual std::string peerVersions() const = 0;

  /// The driver calls that start the same kernels as `launches`, and no more.
  virtual std::function<void()>
  bareLaunches(const std::function<void()> &launches) = 0;

  const std::shared_ptr<Device> device;
  const std::unique_ptr<Stream> stream;
  /// The size of each tensor's buffer: several times that of the caches.
  const size_t bufferBytes;

protected:
  /// Seconds from the device's being idle until it has finished `launches`.
  double wallTime(const std::function<void()> &launches) const {
    stream->synchronize();
    return secondsOf([&] {
      launches();
      stream->synchronize();
    });
  }

private:
  Buffer memory;
};

/// CUB and CUDA C++ have none for fp8.
inline bool peersHaveArithmetic(DType dtype) {
  return !isFloat(dtype) || bytesOf(dtype) > 1;
}

/// This machine or this build has no such device, and its rows are skipped.
class Unavailable : public Error {
public:
  using Error::Error;
};

std::unique_ptr<Platform> openCpuPlatform(unsigned threads, size_t bufferBytes);
std::unique_ptr<Platform> openGpuPlatform(size_t bufferBytes);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_PLATFORM_H
