#ifndef TALLY_TEST_CONFORMANCE_HARNESS_RANDOMSCHEDULE_H
#define TALLY_TEST_CONFORMANCE_HARNESS_RANDOMSCHEDULE_H

#include "runtime/RowForm.h"
#include "test/conformance/harness/Random.h"

namespace conformance {

/// What a schedule has to suit.
struct ScheduleNeeds {
  bool isGpu = false;
  /// On a GPU, this bounds the shared memory.
  unsigned mostWorkers = 1;
  tally::RowKind kind = tally::RowKind::Grid;
  /// For a grid of several rows: how many their innermost dimension has.
  uint64_t columns = 0;
  /// Whether the order of joins matters, so that steps must hold whole leaves.
  bool isOrdered = true;
};

/// The text of a `#tally.schedule` that the compiler must accept.
std::string randomSchedule(Random &random, const ScheduleNeeds &needs);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_RANDOMSCHEDULE_H
