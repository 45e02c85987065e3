#ifndef TALLY_TEST_CONFORMANCE_HARNESS_TILES_H
#define TALLY_TEST_CONFORMANCE_HARNESS_TILES_H

#include "runtime/tile/TileDevice.h"
#include "test/conformance/harness/Subject.h"

namespace conformance {

inline bool isTile(const tally::Stream &stream) {
  return tally::tileOptionsOf(stream.device()) != nullptr;
}

/// A stream that keeps its own tile device alive.
std::shared_ptr<tally::Stream> openTileStream(tally::TileOptions options);

/// A checked machine whose tiles hold `leaves` leaves of each of a kernel's
/// rows beside its states, so that a few thousand elements take rounds.
/// `stateBytes` makes room for states that are not among the results.
tally::TileOptions tightMachine(const tally::Signature &signature,
                                unsigned tiles, unsigned workers,
                                unsigned leaves, unsigned stateBytes = 0);

/// Mostly a tight machine, and sometimes a preset or one that is not checked.
tally::TileOptions randomMachine(Random &random,
                                 const tally::Signature &signature,
                                 unsigned stateBytes = 0);

/// Cuts a row at any elements, and deals the intervals out in any order, so
/// that tiles get none, one or many.
tally::TileMapping randomMapping(Random &random, uint64_t length,
                                 unsigned tiles);

std::string describe(const tally::TileMapping &mapping);

/// A checked machine with room for any mapping of a row to `tiles` tiles.
tally::TileOptions machineForMapping(Random &random,
                                     const tally::Signature &signature,
                                     uint64_t length, unsigned tiles,
                                     unsigned stateBytes = 0);

/// Runs a sample under a random mapping, on a checked machine.
void expectConformsWhenMapped(const Subject &subject, const Sample &sample,
                              Random &random);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_TILES_H
