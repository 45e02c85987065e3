#ifndef TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H
#define TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H

#include "runtime/Device.h"
#include "test/conformance/harness/Random.h"

namespace conformance {

/// Schedules that suit every kernel on a device and, having few groups, reach
/// the loops for long rows early.
std::vector<std::string> fixedSchedules(const tally::Device &device);

/// For maps with bodies so long that unrolled copies take seconds to compile.
std::string smallMapSchedule(const tally::Device &device);

/// On a GPU, `mostWorkers` bounds the shared memory that the schedule needs.
std::string randomSchedule(Random &random, const tally::Device &device,
                           unsigned mostWorkers);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H
