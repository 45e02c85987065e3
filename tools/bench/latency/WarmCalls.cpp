#include "tally/Library.h"
#include "tools/bench/TallyContender.h"
#include "tools/bench/latency/Probes.h"

namespace tally::bench {

static float *asFloats(std::byte *data) {
  return reinterpret_cast<float *>(data);
}

void timeFetch(const Job &job, Platform &platform, Outcome &outcome) {
  void *stream = platform.stream->nativeHandle();
  uint64_t count = job.row.task->facts().elements;
  float total = 0;
  Contender tally{"Tally",
                  [&](const Operands &operands) {
                    total = lib::sum.fetch<float>(
                        cudaStream(stream),
                        std::span(asFloats(operands.a), count));
                  },
                  [&](const std::byte *) { return std::vector<Number>{total}; },
                  /*waits=*/true};

  std::unique_ptr<Workload> workload = job.row.task->load(platform);
  outcome.blame(tally.name, workload->checkOneLaunch(tally));
  for (const Contender &peer : workload->peers()) {
    if (!peer.waits)
      continue;
    // They take turns, so that a drift in the host's speed affects both alike.
    Measurement measured = workload->timeAndCheck(peer, nullptr, &tally);
    outcome.blame(peer.name, measured.mistake);
    if (outcome.peers.empty())
      outcome.seconds = measured.baselineSeconds;
    outcome.peers.push_back({peer.name, measured.seconds});
  }
}

/// The batch is too short to fill the driver's queue, so the host never waits.
static double secondsToQueue(const Contender &contender,
                             const Platform &platform) {
  constexpr int calls = 100;
  Operands operands = platform.operandsAt(0);
  platform.stream->synchronize();
  return secondsOf([&] {
           for (int call = 0; call < calls; ++call)
             contender.launch(operands);
         }) /
         calls;
}

static void timeQueuing(const Contender &tally, const Task &task,
                        Platform &platform, Outcome &outcome) {
  std::unique_ptr<Workload> workload = task.load(platform);
  tally.launch(platform.operandsAt(0));
  std::function<void()> launches =
      platform.bareLaunches([&] { tally.launch(platform.operandsAt(0)); });
  const Contender bare{bareName, [&](const Operands &) { launches(); },
                       tally.decode};
  for (const Contender *contender : {&tally, &bare})
    outcome.blame(contender->name, workload->checkOneLaunch(*contender));

  std::vector<double> ours;
  std::vector<double> theirs;
  for (int turn = 0; turn < 101; ++turn) {
    ours.push_back(secondsToQueue(tally, platform));
    theirs.push_back(secondsToQueue(bare, platform));
  }
  platform.stream->synchronize();
  outcome.seconds = median(ours);
  outcome.peers.push_back({bare.name, median(theirs)});
}

void timeLaunch(const Job &job, Platform &platform, Outcome &outcome) {
  timeQueuing(compileTally(*job.row.task, "", platform), *job.row.task,
              platform, outcome);
}

void timeOneLine(const Job &job, Platform &platform, Outcome &outcome) {
  void *stream = platform.stream->nativeHandle();
  uint64_t count = job.row.task->facts().elements;
  Contender tally = compileTally(*job.row.task, "", platform);
  tally.launch = [&](const Operands &operands) {
    lib::sum(cudaStream(stream), std::span(asFloats(operands.a), count),
             out(asFloats(operands.results)));
  };
  timeQueuing(tally, *job.row.task, platform, outcome);
}

} // namespace tally::bench
