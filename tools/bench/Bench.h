#ifndef TALLY_TOOLS_BENCH_BENCH_H
#define TALLY_TOOLS_BENCH_BENCH_H

#include "tools/bench/Outcome.h"
#include "tools/bench/Rows.h"
#include "tools/bench/TallyContender.h"

#include <span>

namespace tally::bench {

/// Measures jobs on one platform, and keeps what later jobs can use again.
class Bench {
public:
  Bench(std::unique_ptr<Platform> platform, bool withPeers)
      : platform(std::move(platform)), withPeers(withPeers) {}

  /// Compiles the jobs' kernels on all cores, which `measure` would otherwise
  /// do one at a time with the device idle.
  void compileAhead(std::span<const Job> jobs);

  /// Fills in `outcome` as it goes. Throws if the device fails, after which it
  /// may be of no more use to this process.
  void measure(const Job &job, Outcome &outcome);

private:
  Contender fastestCeiling();
  const TallyContender &tallyFor(const Task &task, const std::string &schedule);

  std::unique_ptr<Platform> platform;
  bool withPeers;
  /// By task and schedule.
  std::map<std::pair<const Task *, std::string>, std::optional<TallyContender>>
      compiled;
  /// The position of the fastest, by traffic and the logarithm of the bytes.
  std::map<std::pair<Traffic, int>, size_t> ceilingChoices;
  std::unique_ptr<Workload> workload;
  std::string workloadRow;
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_BENCH_H
