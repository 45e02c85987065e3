#ifndef TALLY_TOOLS_BENCH_ROWS_H
#define TALLY_TOOLS_BENCH_ROWS_H

#include "tools/bench/Target.h"
#include "tools/bench/Task.h"

namespace tally::bench {

enum class Processor : uint8_t { Gpu, Cpu };

struct Job;

/// Measures a row in its own way.
using Probe = void (*)(const Job &, Platform &, Outcome &);

struct Row {
  /// The group that docs/performance.md shows it in, such as G1.
  std::string id;
  std::string name;
  Processor processor = Processor::Cpu;
  std::shared_ptr<const Task> task;
  /// See Platform::bufferBytes.
  size_t bufferBytes = 0;
  Target target;
  /// The same work on whole arrays, for a row that takes a slice of them.
  std::shared_ptr<const Task> aligned = nullptr;
  /// Null for a row that is timed beside a ceiling.
  Probe probe = nullptr;
};

/// A row under one schedule, or under the default if `schedule` is empty.
struct Job {
  Row row;
  std::string schedule;
};

/// Every row, those of the GPU first.
std::vector<Row> allRows();

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_ROWS_H
