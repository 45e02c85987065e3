#ifndef TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H
#define TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H

#include "test/conformance/harness/Subject.h"

namespace conformance {

/// Another way to run a kernel: under a schedule or, since tiles take none, on
/// another machine.
struct Variation {
  Subject subject;
  std::shared_ptr<tally::Stream> stream;
};

/// The kernel as it is, but on a tight machine in place of a stream of tiles.
Variation plainVariation(const Subject &subject, tally::Stream &stream);

/// Those that suit every kernel and, having few groups or tiles, reach the
/// loops for long rows early.
std::vector<Variation> fixedVariations(const Subject &subject,
                                       tally::Stream &stream);

/// On a GPU, `mostWorkers` bounds the shared memory that the schedule needs.
Variation randomVariation(Random &random, const Subject &subject,
                          tally::Stream &stream, unsigned mostWorkers);

/// For maps with bodies so long that unrolled copies take seconds to compile.
std::string smallMapSchedule(const tally::Stream &stream);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H
