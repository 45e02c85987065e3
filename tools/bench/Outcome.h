#ifndef TALLY_TOOLS_BENCH_OUTCOME_H
#define TALLY_TOOLS_BENCH_OUTCOME_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tally::bench {

struct Timing {
  std::string name;
  double seconds = 0;
};

/// What came of a job. One that failed keeps the times that it had by then.
struct Outcome {
  enum class Status : uint8_t {
    Ok,
    Skipped, ///< There is no such device.
    Refused, ///< The compiler rejected the job's schedule.
    Failed,
  };

  Status status = Status::Ok;
  /// Why the status is not Ok.
  std::string reason;
  std::string device;
  std::string peerVersions;
  /// Tally's time, and some of what makes it up.
  std::optional<double> seconds;
  std::vector<Timing> parts;
  std::optional<Timing> ceiling;
  std::vector<Timing> peers;
  std::optional<size_t> scratchBytes;

  void set(Status newStatus, const std::string &why) {
    status = newStatus;
    reason += (reason.empty() ? "" : "; ") + why;
  }

  /// Fails, unless `mistake` is empty.
  void blame(const std::string &contender, const std::string &mistake) {
    if (!mistake.empty())
      set(Status::Failed, contender + " " + mistake);
  }
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_OUTCOME_H
