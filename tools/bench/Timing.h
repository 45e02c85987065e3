#ifndef TALLY_TOOLS_BENCH_TIMING_H
#define TALLY_TOOLS_BENCH_TIMING_H

#include <algorithm>
#include <chrono>
#include <vector>

namespace tally::bench {

template <typename Function>
double secondsOf(const Function &function) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  function();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Of an odd number of samples.
inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TIMING_H
