#ifndef TALLY_TEST_CONFORMANCE_RANDOM_CASE_H
#define TALLY_TEST_CONFORMANCE_RANDOM_CASE_H

#include "runtime/tile/TileDevice.h"
#include "runtime/tile/TilePlan.h"
#include "test/conformance/random/RandomCall.h"

namespace conformance {

/// The suite runs the seeds from 0, and so many unless it is told otherwise.
inline constexpr unsigned quickSeeds = 640;

enum class Target : uint8_t { Cpu, Tile, Gpu };

Target targetOf(const tally::Device &device);

/// All that a seed stands for: a kernel, a way to run it, and calls.
struct Case {
  std::string text;
  /// Empty for the target's own.
  std::string schedule = {};
  std::optional<tally::TileOptions> machine = {};
  /// If not 0, the one call is flat, and is mapped at random to so many tiles.
  unsigned mappedTiles = 0;
  std::vector<RandomCall> calls = {};

  /// Empty unless there are `mappedTiles`.
  tally::TileMapping mapping() const;
};

Case randomCase(uint64_t seed, Target target);

/// Its first call, as the runtime sees it. The addresses in it are stale.
tally::BoundCall bindFirstCall(const Case &given);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_RANDOM_CASE_H
