#ifndef TALLY_TOOLS_BENCH_WORKLOAD_H
#define TALLY_TOOLS_BENCH_WORKLOAD_H

#include "tools/bench/Platform.h"
#include "tools/bench/Reference.h"

namespace tally::bench {

struct Measurement {
  /// The median time of one launch.
  double seconds = 0;
  /// The same for the ceiling that took turns with it, if any.
  double ceilingSeconds = 0;
  /// What was wrong with the results, or empty.
  std::string mistake;
};

/// A row's data, in the buffers of a platform. Each buffer holds several copies
/// of its tensor, and a sample is one launch on each copy, so that no launch
/// finds its data in a cache.
class Workload {
public:
  Workload(Platform &platform, Work work);

  /// The fastest of these ceilings, whose results mean nothing.
  Contender pickFastest(const std::vector<Contender> &ceilings);

  /// Times the contender, then checks the very launches that were timed.
  Measurement timeAndCheck(const Contender &contender,
                           const Contender *ceiling = nullptr);

private:
  /// Inputs, and the right results for them.
  struct Case {
    Data a;
    std::vector<ExpectedScalar> scalars;
    std::vector<std::byte> writtenPeriod;
  };

  Case makeCase(Data a) const;
  Platform::Replay record(const Contender &contender);
  /// The replays take turns, so that a machine whose speed drifts treats them
  /// alike.
  std::vector<double>
  medianSeconds(const std::vector<Platform::Replay> &replays) const;
  void fill(std::byte *buffer, const Data &data);
  void prepare(const Case &input);
  std::string checkScalars(const Contender &contender, const Case &input);
  std::string checkTensor(const Case &input);

  Platform &platform;
  Work work;
  size_t copies;
  Operands buffers;
  Data b;
  /// The first is timed. A second has NaN and Inf, for ops that look for them.
  std::vector<Case> cases;
  /// The case whose inputs are in the buffers, if any.
  const Case *loaded = nullptr;
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_WORKLOAD_H
