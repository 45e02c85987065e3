#include "tools/bench/Platform.h"
#include "tools/bench/cpu/Ceilings.h"

#include <cstring>

namespace tally::bench {
namespace {

class CpuPlatform : public Platform {
public:
  CpuPlatform(unsigned threads, size_t bufferBytes)
      : Platform(openCpu(threads), bufferBytes), team(threads) {}

  void set(std::byte *to, std::byte value, size_t bytes) override {
    stream->synchronize();
    std::fill_n(to, bytes, value);
  }

  void copy(std::byte *to, const std::byte *from, size_t bytes) override {
    stream->upload(to, from, bytes);
  }

  bool equal(const std::byte *a, const std::byte *b, size_t bytes) override {
    stream->synchronize();
    return std::memcmp(a, b, bytes) == 0;
  }

  Replay record(std::function<void()> launches, bool) override {
    return
        [this, launches = std::move(launches)] { return wallTime(launches); };
  }

  std::vector<Contender> ceilings(const Work &work) override {
    return cpuCeilings(work, team);
  }

  /// NumPy and PyTorch are timed by cpu_peers.py.
  std::vector<Contender> peers(const Work &) override { return {}; }
  std::vector<Contender> segmentPeers(uint64_t) override { return {}; }
  std::vector<Contender> fusedPeers(Fused, uint64_t) override { return {}; }
  std::string peerVersions() const override { return ""; }

  std::function<void()> bareLaunches(const std::function<void()> &) override {
    throw Error("the CPU has no driver");
  }

private:
  Team team;
};

} // namespace

std::unique_ptr<Platform> openCpuPlatform(unsigned threads,
                                          size_t bufferBytes) {
  return std::make_unique<CpuPlatform>(threads, bufferBytes);
}

} // namespace tally::bench
