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
  return job.row.task->facts().movedBytes / seconds / 1e9;
}

/// Only right results under the default schedule get a verdict, and only if the
/// peer that the target names was timed.
static std::optional<bool> metTarget(const Job &job, const Outcome &outcome) {
  if (outcome.status != Status::Ok || !outcome.seconds || !job.schedule.empty())
    return std::nullopt;
  const Target &target = job.row.target;
  auto peer = std::ranges::find(outcome.peers, target.peer, &Timing::name);
  if ((target.timesPeer || target.mostSecondsOverPeer) &&
      peer == outcome.peers.end())
    return std::nullopt;

  std::vector<double> limits;
  if (target.percentOfCeiling && outcome.ceiling)
    limits.push_back(outcome.ceiling->seconds * 100 / *target.percentOfCeiling);
  if (target.timesPeer)
    limits.push_back(peer->seconds / *target.timesPeer);
  if (target.mostSeconds)
    limits.push_back(*target.mostSeconds);
  if (target.mostSecondsOverPeer)
    limits.push_back(peer->seconds + *target.mostSecondsOverPeer);
  if (limits.empty())
    return std::nullopt;
  return *outcome.seconds <= std::ranges::min(limits);
}

static std::string describe(const Target &target) {
  std::vector<std::string> parts;
  if (target.percentOfCeiling)
    parts.push_back(formatv("{0:F0}%", *target.percentOfCeiling));
  if (target.timesPeer)
    parts.push_back(formatv("{0:F2}x {1}", *target.timesPeer, target.peer));
  if (target.mostSeconds)
    parts.push_back(formatv("{0:F0} ms", *target.mostSeconds * 1e3));
  if (target.mostSecondsOverPeer)
    parts.push_back(
        formatv("{0:F0} us over", *target.mostSecondsOverPeer * 1e6));
  return llvm::join(parts, ", ");
}

static void printTimes(llvm::raw_ostream &os, const Job &job,
                       const Outcome &outcome, double seconds) {
  const std::optional<Timing> &ceiling = outcome.ceiling;
  os << formatv("{0,10:F2}", seconds * 1e6);
  if (ceiling)
    os << formatv("{0,8:F1}{1,7:F1}%", gigabytesPerSecond(job, seconds),
                  100 * ceiling->seconds / seconds);
  if (!job.schedule.empty())
    return;

  std::optional<bool> met = metTarget(job, outcome);
  const char *verdict = met.value_or(false) ? "met" : "missed";
  os << formatv("  {0,-14} {1,-7}", describe(job.row.target),
                met ? verdict : "");
  if (ceiling)
    os << formatv("{0,7:F1}", gigabytesPerSecond(job, ceiling->seconds));
  for (const Timing &part : outcome.parts)
    os << formatv("  {0} {1:F1} ms", part.name, part.seconds * 1e3);
  for (const Timing &peer : outcome.peers) {
    os << "  " << peer.name;
    if (ceiling)
      os << formatv(" {0:F1}%", 100 * ceiling->seconds / peer.seconds);
    else
      os << formatv(" {0:F2} us", peer.seconds * 1e6);
    os << formatv(" ({0:F2}x)", peer.seconds / seconds);
  }
}

static void printLine(llvm::raw_ostream &os, const Job &job,
                      const Outcome &outcome) {
  if (job.schedule.empty())
    os << formatv("{0,-31}", job.row.name);
  if (outcome.seconds)
    printTimes(os, job, outcome, *outcome.seconds);
  if (!job.schedule.empty())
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

static llvm::json::Value toJson(const Target &target) {
  bool namesPeer = target.timesPeer || target.mostSecondsOverPeer;
  return llvm::json::Object{
      {"percent_of_ceiling", target.percentOfCeiling},
      {"peer", namesPeer ? std::optional(target.peer) : std::nullopt},
      {"times_peer", target.timesPeer},
      {"most_seconds", target.mostSeconds},
      {"most_seconds_over_peer", target.mostSecondsOverPeer}};
}

static llvm::json::Value toJson(const Job &job, const Outcome &outcome) {
  Facts facts = job.row.task->facts();
  llvm::json::Object row{{"name", job.row.name},
                         {"kernel", facts.kernel},
                         {"dtype", std::string(nameOf(facts.dtype))},
                         {"elements", facts.elements},
                         {"bytes", facts.movedBytes},
                         {"columns", facts.columns},
                         {"axis", facts.axis},
                         {"segments", facts.segments},
                         {"status", statusName(outcome.status)},
                         {"target", toJson(job.row.target)},
                         {"met", metTarget(job, outcome)}};
  if (!job.schedule.empty())
    row["schedule"] = jsonText(job.schedule);
  if (outcome.status != Status::Ok)
    row["reason"] = jsonText(outcome.reason);
  if (!outcome.seconds)
    return row;

  auto speed = [&](const Timing &timing) -> llvm::json::Value {
    llvm::json::Object fields{{"name", timing.name},
                              {"seconds", timing.seconds}};
    if (outcome.ceiling) {
      fields["gb_per_s"] = gigabytesPerSecond(job, timing.seconds);
      fields["percent_of_ceiling"] =
          100 * outcome.ceiling->seconds / timing.seconds;
    }
    return fields;
  };
  row["device"] = jsonText(outcome.device);
  row["tally"] = speed({"Tally", *outcome.seconds});
  if (outcome.ceiling)
    row["ceiling"] = speed(*outcome.ceiling);
  row["parts"] = llvm::json::Array(llvm::map_range(outcome.parts, speed));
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
          << formatv("{0,-31}{1,10}{2,8}{3,8}  {4,-22}{5,7}  {6}\n", "row",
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
