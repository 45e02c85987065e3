#ifndef TALLY_TOOLS_BENCH_ROWS_H
#define TALLY_TOOLS_BENCH_ROWS_H

#include "tools/bench/Outcome.h"
#include "tools/bench/Task.h"

namespace tally::bench {

enum class Processor : uint8_t { Gpu, Cpu };

/// The least speed that a row should reach.
struct Target {
  std::optional<double> percentOfCeiling = std::nullopt;
  std::optional<double> timesPeer = std::nullopt;
  std::string peer = cubName;
  std::optional<double> mostSeconds = std::nullopt;
  std::optional<double> mostSecondsOverPeer = std::nullopt;
};

struct Job;

/// Measures a row in its own way.
using Probe = void (*)(const Job &, Platform &, Outcome &);

struct Row {
  std::string name;
  Processor processor = Processor::Cpu;
  std::shared_ptr<const Task> task;
  Target target;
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
