#ifndef TALLY_TEST_CONFORMANCE_HARNESS_RANKS_H
#define TALLY_TEST_CONFORMANCE_HARNESS_RANKS_H

#include "tally/Partial.h"
#include "test/conformance/harness/StagedScene.h"

namespace conformance {

/// Runs a scene as CutCalls on several ranks, which merge in any order and
/// grouping, and compares with the interpreter.
void expectConformsWhenCut(const Subject &subject, tally::Stream &stream,
                           const Scene &scene, Random &random);

/// The same as ShardedCalls, for a kernel whose joins are exact. Lists are cut
/// between members.
void expectConformsWhenSharded(const Subject &subject, tally::Stream &stream,
                               const Scene &scene, Random &random);

/// Takes the ranks through all their rounds.
void exchangeRecords(tally::Stream &stream,
                     std::vector<tally::ShardedCall> &ranks);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_RANKS_H
