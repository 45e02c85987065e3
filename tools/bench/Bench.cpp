#include "tools/bench/Bench.h"

#include "tools/bench/TallyContender.h"

#include "llvm/Support/ThreadPool.h"

namespace tally::bench {

using Status = Outcome::Status;

void Bench::compileAhead(std::span<const Job> jobs) {
  llvm::DefaultThreadPool pool;
  for (const Job &job : jobs)
    pool.async([&, &tally = compiled[&job]] {
      try {
        tally = compileTally(job, *platform);
      } catch (const Error &) {
        // `measure` meets the error again, and reports it in its place.
        tally = std::nullopt;
      }
    });
  pool.wait();
}

const Contender &Bench::ceilingFor(const Work &work) {
  Contender &fastest = ceilings[{work.traffic(), work.tensorBytes()}];
  if (fastest.name.empty())
    fastest = workload->pickFastest(platform->ceilings(work));
  return fastest;
}

void Bench::measure(const Job &job, Outcome &outcome) {
  outcome.device = platform->device->description();
  std::optional<Contender> &tally = compiled[&job];
  try {
    if (!tally)
      tally = compileTally(job, *platform);
  } catch (const Error &error) {
    // A broken device throws here too, and must not pass for a refusal.
    platform->stream->synchronize();
    outcome.set(job.schedule.empty() ? Status::Failed : Status::Refused,
                error.what());
    return;
  }

  if (workloadRow != job.row.name) {
    workload.emplace(*platform, job.row.work);
    workloadRow = job.row.name;
  }
  auto timeAndCheck = [&](const Contender &contender,
                          const Contender *ceiling) {
    Measurement measured = workload->timeAndCheck(contender, ceiling);
    if (!measured.mistake.empty())
      outcome.set(Status::Failed, contender.name + " " + measured.mistake);
    return measured;
  };
  const Contender &ceiling = ceilingFor(job.row.work);
  Measurement measured = timeAndCheck(*tally, &ceiling);
  outcome.seconds = measured.seconds;
  outcome.ceiling = {ceiling.name, measured.ceilingSeconds};
  if (job.schedule.empty())
    for (const Contender &peer : platform->peers(job.row.work))
      outcome.peers.push_back({peer.name, timeAndCheck(peer, nullptr).seconds});
}

} // namespace tally::bench
