#ifndef TALLY_TOOLS_BENCH_BENCH_H
#define TALLY_TOOLS_BENCH_BENCH_H

#include "tools/bench/Outcome.h"
#include "tools/bench/Rows.h"
#include "tools/bench/Workload.h"

#include <span>

namespace tally::bench {

/// Measures jobs on one platform, and keeps what later jobs can use again.
class Bench {
public:
  explicit Bench(std::unique_ptr<Platform> platform)
      : platform(std::move(platform)) {}

  /// Compiles the jobs' kernels on all cores, which `measure` would otherwise
  /// do one at a time with the device idle.
  void compileAhead(std::span<const Job> jobs);

  /// Fills in `outcome` as it goes. Throws if the device fails, after which it
  /// may be of no more use to this process.
  void measure(const Job &job, Outcome &outcome);

private:
  const Contender &ceilingFor(const Work &work);

  std::unique_ptr<Platform> platform;
  std::map<const Job *, std::optional<Contender>> compiled;
  /// By traffic and bytes of a tensor.
  std::map<std::pair<Traffic, size_t>, Contender> ceilings;
  std::optional<Workload> workload;
  std::string workloadRow;
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_BENCH_H
