#include "tools/bench/Supervisor.h"

#include "tools/bench/Bench.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace tally::bench {
namespace {

using Status = Outcome::Status;

/// Lies in memory that the supervisor shares with its child.
struct Progress {
  size_t jobsDone = 0;
  bool anyFailed = false;
  bool compilingAhead = false;
};

class Supervisor {
public:
  Supervisor(std::span<const Job> jobs, Settings settings, const Report &report,
             Progress &progress)
      : jobs(jobs), settings(settings), report(report), progress(progress) {}

  void run();

private:
  std::span<const Job> nextJobsOfOnePlatform() const;
  [[noreturn]] void work() noexcept;
  void finishJob(const Outcome &outcome);
  void finishJob(Status status, const std::string &reason);

  std::span<const Job> jobs;
  Settings settings;
  const Report &report;
  Progress &progress;
  bool mayCompileAhead = true;
};

} // namespace

static void require(bool succeeded, const char *call) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), call);
}

void Supervisor::finishJob(const Outcome &outcome) {
  report.add(jobs[progress.jobsDone], outcome, progress.jobsDone == 0);
  progress.anyFailed |= outcome.status == Status::Failed;
  ++progress.jobsDone;
}

void Supervisor::finishJob(Status status, const std::string &reason) {
  Outcome outcome;
  outcome.set(status, reason);
  finishJob(outcome);
}

std::span<const Job> Supervisor::nextJobsOfOnePlatform() const {
  std::span<const Job> rest = jobs.subspan(progress.jobsDone);
  return {rest.begin(), std::ranges::find_if(rest, [&](const Job &job) {
            return job.row.processor != rest.front().row.processor ||
                   job.row.bufferBytes != rest.front().row.bufferBytes;
          })};
}

/// The child's part. It exits without destroying anything, which a broken
/// device might not survive.
void Supervisor::work() noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::span<const Job> mine = nextJobsOfOnePlatform();
  std::unique_ptr<Platform> platform;
  try {
    const Row &row = mine.front().row;
    platform = row.processor == Processor::Gpu
                   ? openGpuPlatform(row.bufferBytes)
                   : openCpuPlatform(settings.cpuThreads, row.bufferBytes);
  } catch (const Error &error) {
    bool absent = dynamic_cast<const Unavailable *>(&error) != nullptr;
    for (size_t i = 0; i < mine.size(); ++i)
      finishJob(absent ? Status::Skipped : Status::Failed, error.what());
    _exit(0);
  }
  report.addDevice(platform->device->description());

  Bench bench(std::move(platform), settings.withPeers);
  if (mayCompileAhead) {
    progress.compilingAhead = true;
    bench.compileAhead(mine);
    progress.compilingAhead = false;
  }
  for (const Job &job : mine) {
    Outcome outcome;
    try {
      bench.measure(job, outcome);
    } catch (const Error &error) {
      outcome.set(Status::Failed, error.what());
      finishJob(outcome);
      _exit(0);
    }
    finishJob(outcome);
  }
  _exit(0);
}

void Supervisor::run() {
  while (progress.jobsDone < jobs.size()) {
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0)
      work();

    int status = 0;
    require(waitpid(child, &status, 0) == child, "waitpid");
    if (status == 0)
      continue;
    std::string cause =
        WIFSIGNALED(status)
            ? strsignal(WTERMSIG(status))
            : "exit status " + std::to_string(WEXITSTATUS(status));
    progress.anyFailed = true;
    if (std::exchange(progress.compilingAhead, false)) {
      // Compiling one kernel at a time shows which is at fault.
      llvm::errs() << "tally-bench: crashed while compiling: " << cause << "\n";
      mayCompileAhead = false;
    } else {
      finishJob(Status::Failed, "crashed: " + cause);
    }
  }
}

bool runJobs(std::span<const Job> jobs, Settings settings,
             const Report &report) {
  void *shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(shared != MAP_FAILED, "mmap");
  Progress &progress = *new (shared) Progress;

  report.begin(settings.cpuThreads);
  Supervisor(jobs, settings, report, progress).run();
  report.end();

  bool succeeded = !progress.anyFailed;
  munmap(shared, sizeof(Progress));
  return succeeded;
}

} // namespace tally::bench
