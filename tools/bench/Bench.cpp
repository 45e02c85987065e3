#include "tools/bench/Bench.h"

#include "tools/bench/TallyContender.h"

#include "llvm/Support/ThreadPool.h"

#include <bit>

namespace tally::bench {

using Status = Outcome::Status;

void Bench::compileAhead(std::span<const Job> jobs) {
  // Zeros are valid offsets.
  platform->set(platform->operandsAt(0).b, std::byte(0), platform->bufferBytes);
  llvm::DefaultThreadPool pool;
  for (const Job &job : jobs) {
    if (job.row.probe)
      continue;
    pool.async([&, &tally = compiled[&job]] {
      try {
        tally = compileTally(job, *platform);
      } catch (const Error &) {
        // `measure` meets the error again, and reports it in its place.
        tally = std::nullopt;
      }
    });
  }
  pool.wait();
}

Contender Bench::fastestCeiling() {
  const Work &work = workload->ceilingWork;
  std::vector<Contender> ceilings = platform->ceilings(work);
  auto [choice, isNew] = ceilingChoices.try_emplace(
      {work.traffic(), std::bit_width(work.tensorBytes())});
  if (isNew)
    choice->second = workload->pickFastest(ceilings);
  return ceilings[choice->second];
}

void Bench::measure(const Job &job, Outcome &outcome) {
  outcome.device = platform->device->description();
  if (job.row.probe) {
    workloadRow.clear();
    job.row.probe(job, *platform, outcome);
    return;
  }

  if (workloadRow != job.row.name) {
    workload = job.row.task->load(*platform);
    workloadRow = job.row.name;
  }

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

  auto timeAndCheck = [&](const Contender &contender,
                          const Contender *ceiling) {
    Measurement measured = workload->timeAndCheck(contender, ceiling);
    outcome.blame(contender.name, measured.mistake);
    return measured;
  };
  Contender ceiling = fastestCeiling();
  Measurement measured = timeAndCheck(*tally, &ceiling);
  outcome.seconds = measured.seconds;
  outcome.ceiling = {ceiling.name, measured.ceilingSeconds};
  if (withPeers && job.schedule.empty())
    for (const Contender &peer : workload->peers())
      if (!peer.waits)
        outcome.peers.push_back(
            {peer.name, timeAndCheck(peer, nullptr).seconds});
}

} // namespace tally::bench
