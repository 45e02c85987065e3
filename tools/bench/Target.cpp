#include "tools/bench/Target.h"

#include "tools/bench/Work.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cmath>

using llvm::formatv;

namespace tally::bench {

/// NaN if it was not timed.
static double secondsOfPeer(const Outcome &outcome, const std::string &name) {
  auto peer = std::ranges::find(outcome.peers, name, &Timing::name);
  return peer == outcome.peers.end() ? NAN : peer->seconds;
}

std::vector<Verdict> judge(const Target &target, const Outcome &outcome) {
  std::vector<Verdict> verdicts;
  auto atMost = [&](std::string text, double seconds) {
    verdicts.push_back({std::move(text), std::nullopt});
    if (outcome.seconds && !std::isnan(seconds))
      verdicts.back().met = *outcome.seconds <= seconds;
  };
  if (std::optional<double> percent = target.percentOfCeiling)
    atMost(formatv("{0:F0}%", *percent),
           outcome.ceiling ? outcome.ceiling->seconds * 100 / *percent : NAN);
  for (const auto &[peer, times] : target.timesPeers)
    atMost(formatv("{0:F2}x {1}", times, peer),
           secondsOfPeer(outcome, peer) / times);
  if (std::optional<double> most = target.mostSeconds)
    atMost(formatv("{0:F0} ms", *most * 1e3), *most);
  if (std::optional<double> most = target.mostSecondsOverBare)
    atMost(formatv("{0:F0} us over {1}", *most * 1e6, bareName),
           secondsOfPeer(outcome, bareName) + *most);
  if (std::optional<size_t> limit = target.scratchUnder) {
    verdicts.push_back(
        {formatv("scratch under {0} MiB", *limit >> 20), std::nullopt});
    if (outcome.scratchBytes)
      verdicts.back().met = *outcome.scratchBytes < *limit;
  }
  return verdicts;
}

std::optional<bool> allMet(const std::vector<Verdict> &verdicts) {
  auto any = [&](std::optional<bool> met) {
    return std::ranges::find(verdicts, met, &Verdict::met) != verdicts.end();
  };
  if (any(false))
    return false;
  if (verdicts.empty() || any(std::nullopt))
    return std::nullopt;
  return true;
}

} // namespace tally::bench
