#ifndef TALLY_TOOLS_BENCH_ROWS_H
#define TALLY_TOOLS_BENCH_ROWS_H

#include "tools/bench/Work.h"

#include <optional>

namespace tally::bench {

enum class Processor : uint8_t { Gpu, Cpu };

/// The least speed that a row should reach.
struct Target {
  std::optional<double> percentOfCeiling = std::nullopt;
  std::optional<double> timesCub = std::nullopt;
};

struct Row {
  std::string name;
  Processor processor = Processor::Cpu;
  Work work;
  Target target;
};

/// A row under one schedule, or under the default if `schedule` is empty.
struct Job {
  Row row;
  std::string schedule;
};

/// The name of the kernel that does `op`.
std::string kernelName(Op op);

/// Every row, those of the GPU first.
std::vector<Row> allRows();

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_ROWS_H
