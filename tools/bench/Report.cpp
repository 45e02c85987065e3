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

/// Only right results under the default schedule get verdicts.
static std::vector<Verdict> verdictsOn(const Job &job, const Outcome &outcome) {
  bool counts = outcome.status == Status::Ok && job.schedule.empty();
  return judge(job.row.target, counts ? outcome : Outcome());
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

  std::vector<Verdict> verdicts = verdictsOn(job, outcome);
  std::optional<bool> met = allMet(verdicts);
  const char *verdict = met.value_or(false) ? "met" : "missed";
  os << formatv(
      "  {0,-14} {1,-7}",
      llvm::join(llvm::map_range(verdicts, std::mem_fn(&Verdict::target)),
                 ", "),
      met ? verdict : "");
  if (ceiling)
    os << formatv("{0,7:F1}", gigabytesPerSecond(job, ceiling->seconds));
  if (job.row.target.scratchUnder && outcome.scratchBytes)
    os << formatv("  scratch {0:F1} KiB", *outcome.scratchBytes / 1024.0);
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
    os << formatv("{0,-35}", job.row.name);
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

static llvm::json::Value toJson(const Job &job, const Outcome &outcome) {
  Facts facts = job.row.task->facts();
  std::vector<Verdict> verdicts = verdictsOn(job, outcome);
  llvm::json::Object targets;
  for (const Verdict &verdict : verdicts)
    targets[verdict.target] = verdict.met;
  llvm::json::Object row{{"id", job.row.id},
                         {"name", job.row.name},
                         {"kernel", facts.kernel},
                         {"dtype", std::string(nameOf(facts.dtype))},
                         {"element_bytes", bytesOf(facts.dtype)},
                         {"elements", facts.elements},
                         {"bytes", facts.movedBytes},
                         {"columns", facts.columns},
                         {"axis", facts.axis},
                         {"segments", facts.segments},
                         {"status", statusName(outcome.status)},
                         {"targets", std::move(targets)},
                         {"met", allMet(verdicts)}};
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
  row["peer_versions"] = outcome.peerVersions;
  row["scratch_bytes"] = outcome.scratchBytes;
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
          << formatv("{0,-35}{1,10}{2,8}{3,8}  {4,-22}{5,7}  {6}\n", "row",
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

void Report::list(std::span<const Job> jobs, unsigned cpuThreads) const {
  begin(cpuThreads);
  llvm::ListSeparator comma(",");
  for (const Job &job : jobs) {
    if (json)
      llvm::outs() << comma << "\n" << toJson(job, Outcome());
    else
      llvm::outs() << formatv("{0,-7}{1}\n", job.row.id, job.row.name);
  }
  end();
}

void Report::end() const {
  if (json)
    llvm::outs() << "\n]}\n";
  llvm::outs().flush();
}

} // namespace tally::bench
