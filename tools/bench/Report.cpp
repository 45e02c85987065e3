#include "tools/bench/Report.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using llvm::formatv;

namespace tally::bench {

using Status = Outcome::Status;

static const char *statusName(Status status) {
  switch (status) {
  case Status::Ok:
    return "ok";
  case Status::Skipped:
    return "skipped";
  case Status::Refused:
    return "refused";
  case Status::Failed:
    return "failed";
  }
  llvm_unreachable("unknown status");
}

static double gigabytesPerSecond(const Job &job, double seconds) {
  return job.row.work.movedBytes() / seconds / 1e9;
}

static double percentOfCeiling(const Outcome &outcome, double seconds) {
  return 100 * outcome.ceiling.seconds / seconds;
}

/// Only right results under the default schedule get a verdict.
static std::optional<bool> metTarget(const Job &job, const Outcome &outcome) {
  auto [percent, timesCub] = job.row.target;
  if (outcome.status != Status::Ok || !job.schedule.empty() ||
      (!percent && !timesCub))
    return std::nullopt;
  double seconds = *outcome.seconds;
  auto trailsCub = [&](const Timing &peer) {
    return peer.name == cubName && peer.seconds / seconds < *timesCub;
  };
  return percentOfCeiling(outcome, seconds) >= percent.value_or(0) &&
         !(timesCub && llvm::any_of(outcome.peers, trailsCub));
}

static std::string describe(const Target &target) {
  std::vector<std::string> parts;
  if (target.percentOfCeiling)
    parts.push_back(formatv("{0:F0}%", *target.percentOfCeiling));
  if (target.timesCub)
    parts.push_back(formatv("{0:F2}x {1}", *target.timesCub, cubName));
  return llvm::join(parts, ", ");
}

static void printLine(llvm::raw_ostream &os, const Job &job,
                      const Outcome &outcome) {
  bool isDefault = job.schedule.empty();
  os << formatv("{0,-24}", isDefault ? job.row.name : "");
  if (auto seconds = outcome.seconds) {
    os << formatv("{0,10:F2}{1,8:F1}{2,7:F1}%", *seconds * 1e6,
                  gigabytesPerSecond(job, *seconds),
                  percentOfCeiling(outcome, *seconds));
    if (isDefault) {
      std::optional<bool> met = metTarget(job, outcome);
      const char *verdict = met.value_or(false) ? "met" : "missed";
      os << formatv("  {0,-15}{1,-7}{2,7:F1}", describe(job.row.target),
                    met ? verdict : "",
                    gigabytesPerSecond(job, outcome.ceiling.seconds));
    }
    for (const Timing &peer : outcome.peers)
      os << formatv("  {0} {1:F1}% ({2:F2}x)", peer.name,
                    percentOfCeiling(outcome, peer.seconds),
                    peer.seconds / *seconds);
  }
  if (!isDefault)
    os << "  " << job.schedule;
  if (outcome.status != Status::Ok)
    os << "  " << statusName(outcome.status) << ": "
       << llvm::StringRef(outcome.reason).split('\n').first;
  os << "\n";
}

/// JSON holds only UTF-8, and a schedule may be any bytes.
static std::string jsonText(const std::string &text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

static llvm::json::Value toJson(const Job &job, const Outcome &outcome) {
  const Work &work = job.row.work;
  llvm::json::Object row{
      {"name", job.row.name},
      {"kernel", kernelName(work.op)},
      {"dtype", std::string(nameOf(work.dtype))},
      {"elements", work.count},
      {"bytes", work.movedBytes()},
      {"status", statusName(outcome.status)},
      {"target", llvm::json::Object{{"percent_of_ceiling",
                                     job.row.target.percentOfCeiling},
                                    {"times_cub", job.row.target.timesCub}}},
      {"met", metTarget(job, outcome)}};
  if (!job.schedule.empty())
    row["schedule"] = jsonText(job.schedule);
  if (outcome.status != Status::Ok)
    row["reason"] = jsonText(outcome.reason);
  if (!outcome.seconds)
    return row;

  auto speed = [&](const Timing &timing) -> llvm::json::Value {
    return llvm::json::Object{
        {"name", timing.name},
        {"seconds", timing.seconds},
        {"gb_per_s", gigabytesPerSecond(job, timing.seconds)},
        {"percent_of_ceiling", percentOfCeiling(outcome, timing.seconds)}};
  };
  row["device"] = jsonText(outcome.device);
  row["tally"] = speed({"Tally", *outcome.seconds});
  row["ceiling"] = speed(outcome.ceiling);
  row["peers"] = llvm::json::Array(llvm::map_range(outcome.peers, speed));
  return row;
}

void Report::begin(unsigned cpuThreads) const {
  if (json)
    llvm::outs() << R"({"cpu_threads":)" << cpuThreads << R"(,"rows":[)";
  llvm::outs().flush();
}

void Report::addDevice(const std::string &description) const {
  table() << description << "\n"
          << formatv("{0,-24}{1,10}{2,8}{3,8}  {4,-22}{5,7}  {6}\n", "row",
                     "time, us", "GB/s", "share", "target", "ceiling",
                     "peer's share (Tally's speed-up)");
  llvm::outs().flush();
}

void Report::add(const Job &job, const Outcome &outcome, bool isFirst) const {
  printLine(table(), job, outcome);
  if (json)
    llvm::outs() << (isFirst ? "\n" : ",\n") << toJson(job, outcome);
  llvm::outs().flush();
}

void Report::end() const {
  if (json)
    llvm::outs() << "\n]}\n";
  llvm::outs().flush();
}

} // namespace tally::bench
