#include "tally/Error.h"
#include "tools/bench/Supervisor.h"
#include "tools/bench/latency/Probes.h"

#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/Threading.h"

#include <CLI/CLI.hpp>

using namespace tally;
using namespace tally::bench;

namespace {

/// A schedule to try on the rows whose names match.
struct Trial {
  llvm::Regex rows;
  std::string schedule;
};

} // namespace

static llvm::Regex compilePattern(llvm::StringRef text,
                                  const std::string &origin) {
  llvm::Regex pattern(text);
  if (std::string cause; !pattern.isValid(cause))
    throw Error(origin + " '" + text.str() + "': " + cause);
  return pattern;
}

static void readTrials(const std::string &path, std::vector<Trial> &trials) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/true);
  if (!file)
    throw Error(path + ": " + file.getError().message());
  for (llvm::line_iterator line(**file); !line.is_at_end(); ++line) {
    auto [rows, schedule] = line->trim().split('\t');
    if (schedule.empty())
      schedule = std::exchange(rows, ".");
    std::string origin = path + ":" + std::to_string(line.line_number()) + ":";
    if (!schedule.empty())
      trials.push_back({compilePattern(rows, origin), schedule.trim().str()});
  }
}

static std::vector<Job> selectJobs(const std::string &filter,
                                   const std::vector<Trial> &trials) {
  llvm::Regex pattern = compilePattern(filter, "--filter");
  std::vector<Job> jobs;
  for (const Row &row : allRows()) {
    if (!pattern.match(row.name))
      continue;
    jobs.push_back({row, ""});
    for (const Trial &trial : trials)
      if (!row.probe && trial.rows.match(row.name))
        jobs.push_back({row, trial.schedule});
  }
  if (jobs.empty())
    throw Error("--filter '" + filter +
                "' matches no row; names are like cpu/sum/f32 and "
                "gpu/sum/f32/axis0/2^13");
  return jobs;
}

static int run(int argc, char **argv) {
  CLI::App app("Times Tally's kernels beside the memory ceiling and their "
               "peers, and checks every result.",
               "tally-bench");
  app.footer("Exit status: 1 if a row failed or a result was wrong, 2 for bad "
             "arguments, else 0,\neven if a target was missed.");
  std::string filter = ".";
  std::string scheduleFile;
  std::vector<std::string> schedules;
  unsigned threads = llvm::hardware_concurrency().compute_thread_count();
  bool json = false;
  bool noPeers = false;
  bool list = false;
  app.add_option("--filter", filter, "Run the rows whose names match")
      ->type_name("REGEX");
  app.add_flag("--json", json, "Print JSON, and the table to standard error");
  app.add_flag("--list", list,
               "Print the rows with their groups, and run none");
  app.add_flag("--no-peers", noPeers, "Time only Tally and the ceiling");
  app.add_option("--threads", threads, "Threads for the CPU rows")
      ->check(CLI::Range(1, 4096));
  app.add_option("--schedule", schedules,
                 "Also time each row under this #tally.schedule<...>");
  app.add_option("--schedules", scheduleFile,
                 "Likewise for each line of a file: SCHEDULE, or REGEX, a tab "
                 "and SCHEDULE for the rows that match")
      ->type_name("FILE");
  std::vector<std::string> firstCall;
  app.add_option(firstCallOption, firstCall)->expected(3)->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (!firstCall.empty()) {
    runFirstCall(firstCall);
    return 0;
  }
  if (list) {
    Report(json).list(selectJobs(filter, {}), threads);
    return 0;
  }
  // Leave the user's disk cache alone.
  setenv("TALLY_CACHE_DIR", "", /*overwrite=*/1);

  std::vector<Trial> trials;
  trials.reserve(schedules.size());
  for (const std::string &schedule : schedules)
    trials.push_back({llvm::Regex("."), schedule});
  if (!scheduleFile.empty())
    readTrials(scheduleFile, trials);
  Settings settings{threads, !noPeers};
  return runJobs(selectJobs(filter, trials), settings, Report(json)) ? 0 : 1;
}

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    llvm::errs() << "tally-bench: " << error.what() << "\n";
    return 2;
  }
}
