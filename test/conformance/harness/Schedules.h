#ifndef TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H
#define TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H

#include "runtime/Device.h"
#include "test/conformance/harness/Random.h"

namespace conformance {

/// Schedules that suit every kernel on a device and, having few groups, reach
/// the loops for long rows early.
std::vector<std::string> fixedSchedules(const tally::Device &device);

/// Suits every kernel too.
std::string randomSchedule(Random &random, const tally::Device &device);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_SCHEDULES_H
