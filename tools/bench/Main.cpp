#include "tally/Error.h"
#include "tools/bench/Supervisor.h"

#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/Threading.h"

#include <CLI/CLI.hpp>

using namespace tally;
using namespace tally::bench;

static void readSchedules(const std::string &path,
                          std::vector<std::string> &schedules) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/true);
  if (!file)
    throw Error(path + ": " + file.getError().message());
  for (llvm::line_iterator line(**file); !line.is_at_end(); ++line)
    if (!line->trim().empty())
      schedules.push_back(line->trim().str());
}

static std::vector<Job> selectJobs(const std::string &filter,
                                   const std::vector<std::string> &schedules) {
  llvm::Regex pattern(filter);
  if (std::string cause; !pattern.isValid(cause))
    throw Error("--filter '" + filter + "': " + cause);

  std::vector<Job> jobs;
  for (const Row &row : allRows()) {
    if (!pattern.match(row.name))
      continue;
    jobs.push_back({row, ""});
    for (const std::string &schedule : schedules)
      jobs.push_back({row, schedule});
  }
  if (jobs.empty())
    throw Error("--filter '" + filter +
                "' matches no row; names are like cpu/sum/f32 and "
                "gpu/sum/f32/2^13");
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
  app.add_option("--filter", filter, "Run the rows whose names match")
      ->type_name("REGEX");
  app.add_flag("--json", json, "Print JSON, and the table to standard error");
  app.add_option("--threads", threads, "Threads for the CPU rows")
      ->check(CLI::Range(1, 4096));
  app.add_option("--schedule", schedules,
                 "Also time each row under this #tally.schedule<...>");
  app.add_option("--schedules", scheduleFile,
                 "Likewise for each line of a file")
      ->type_name("FILE");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (!scheduleFile.empty())
    readSchedules(scheduleFile, schedules);
  return runJobs(selectJobs(filter, schedules), threads, Report(json)) ? 0 : 1;
}

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    llvm::errs() << "tally-bench: " << error.what() << "\n";
    return 2;
  }
}
