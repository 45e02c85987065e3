#include "tools/bench/Bench.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/ThreadPool.h"

#include <bit>

namespace tally::bench {

using Status = Outcome::Status;

void Bench::compileAhead(std::span<const Job> jobs) {
  uint64_t segments = 0;
  for (const Job &job : jobs) {
    segments = std::max(segments, job.row.task->facts().segments.value_or(0));
    if (!job.row.probe)
      compiled.try_emplace({job.row.task.get(), job.schedule});
    if (job.row.aligned)
      compiled.try_emplace({job.row.aligned.get(), ""});
  }
  // Zeros are valid offsets.
  platform->set(platform->operandsAt(0).b, std::byte(0),
                llvm::alignTo((segments + 1) * sizeof(int64_t), 16));

  llvm::DefaultThreadPool pool;
  for (auto &[key, tally] : compiled)
    pool.async([&] {
      try {
        tally = compileTally(*key.first, key.second, *platform);
      } catch (const Error &) {
        // `measure` meets the error again, and reports it in its place.
        tally = std::nullopt;
      }
    });
  pool.wait();
}

const TallyContender &Bench::tallyFor(const Task &task,
                                      const std::string &schedule) {
  std::optional<TallyContender> &tally = compiled[{&task, schedule}];
  if (!tally)
    tally = compileTally(task, schedule, *platform);
  return *tally;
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
  outcome.peerVersions = platform->peerVersions();
  if (job.row.probe) {
    workloadRow.clear();
    job.row.probe(job, *platform, outcome);
    return;
  }

  if (workloadRow != job.row.name) {
    workload = job.row.task->load(*platform);
    workloadRow = job.row.name;
  }

  const TallyContender *tally = nullptr;
  const Contender *aligned = nullptr;
  try {
    tally = &tallyFor(*job.row.task, job.schedule);
    if (job.row.aligned && job.schedule.empty())
      aligned = &tallyFor(*job.row.aligned, "");
  } catch (const Error &error) {
    // A broken device throws here too, and must not pass for a refusal.
    platform->stream->synchronize();
    outcome.set(job.schedule.empty() ? Status::Failed : Status::Refused,
                error.what());
    return;
  }

  Contender ceiling = fastestCeiling();
  Measurement measured = workload->timeAndCheck(*tally, &ceiling, aligned);
  outcome.blame(tally->name, measured.mistake);
  outcome.seconds = measured.seconds;
  outcome.scratchBytes = tally->scratchBytes;
  outcome.ceiling = {ceiling.name, measured.ceilingSeconds};
  if (aligned)
    outcome.peers.push_back({alignedName, measured.baselineSeconds});
  if (!withPeers || !job.schedule.empty())
    return;
  for (const Contender &peer : workload->peers()) {
    if (peer.waits)
      continue;
    measured = workload->timeAndCheck(peer);
    outcome.blame(peer.name, measured.mistake);
    outcome.peers.push_back({peer.name, measured.seconds});
  }
}

} // namespace tally::bench
