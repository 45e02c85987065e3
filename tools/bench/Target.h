#ifndef TALLY_TOOLS_BENCH_TARGET_H
#define TALLY_TOOLS_BENCH_TARGET_H

#include "tools/bench/Outcome.h"

namespace tally::bench {

/// What a row should reach: all of these that are given.
struct Target {
  std::optional<double> percentOfCeiling = std::nullopt;
  /// The least speed-up over each of these peers.
  std::vector<std::pair<std::string, double>> timesPeers = {};
  std::optional<double> mostSeconds = std::nullopt;
  std::optional<double> mostSecondsOverBare = std::nullopt;
  /// In bytes.
  std::optional<size_t> scratchUnder = std::nullopt;
};

/// On one part of a Target.
struct Verdict {
  std::string target;
  /// Unknown if what it refers to was not measured.
  std::optional<bool> met;
};

std::vector<Verdict> judge(const Target &target, const Outcome &outcome);

/// False if any was missed. Otherwise unknown if any is, or if there are none.
std::optional<bool> allMet(const std::vector<Verdict> &verdicts);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TARGET_H
