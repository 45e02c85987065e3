#include "tools/bench/TallyContender.h"
#include "tools/bench/latency/Probes.h"

namespace tally::bench {

void timeFetch(const Job &job, Platform &platform, Outcome &outcome) {
  const Task &task = *job.row.task;
  Kernel kernel = task.kernel();
  std::vector<Scalar> results;
  Contender tally{"Tally",
                  [&](const Operands &operands) {
                    results =
                        kernel.fetch(*platform.stream,
                                     task.call(*platform.device, operands));
                  },
                  [&](const std::byte *) { return valuesOf(results); },
                  /*waits=*/true};

  std::unique_ptr<Workload> workload = task.load(platform);
  auto time = [&](const Contender &contender) {
    Measurement measured = workload->timeAndCheck(contender);
    outcome.blame(contender.name, measured.mistake);
    return measured.seconds;
  };
  outcome.seconds = time(tally);
  for (const Contender &peer : workload->peers())
    if (peer.waits)
      outcome.peers.push_back({peer.name, time(peer)});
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

void timeLaunch(const Job &job, Platform &platform, Outcome &outcome) {
  std::unique_ptr<Workload> workload = job.row.task->load(platform);
  Contender tally = compileTally(job, platform);
  std::function<void()> launches =
      platform.bareLaunches([&] { tally.launch(platform.operandsAt(0)); });
  Contender bare{bareName, [&](const Operands &) { launches(); }, tally.decode};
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

} // namespace tally::bench
