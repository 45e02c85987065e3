#ifndef TALLY_TOOLS_BENCH_TASKS_SAMPLEDWORKLOAD_H
#define TALLY_TOOLS_BENCH_TASKS_SAMPLEDWORKLOAD_H

#include "tools/bench/Task.h"

namespace tally::bench {

struct ExpectedElement {
  double value = 0;
  /// Absolute.
  double tolerance = 0;
};

/// The operands of a task that writes one array, which has its input's type.
struct Problem {
  /// Goes to Operands::a. Nothing may be planted.
  Data input;
  /// Goes to Operands::b.
  llvm::ArrayRef<std::byte> second = {};

  /// Whether the array is written over the input, and not to Operands::out.
  bool inPlace = false;
  uint64_t outputs = 0;
  /// After how many elements the array repeats, if it does.
  std::optional<uint64_t> outputPeriod = std::nullopt;
  /// An element that the samples must include.
  uint64_t hardestOutput = 0;
  std::vector<ExpectedScalar> scalars = {};

  /// The ceiling's: Read, or InPlace for the stream ceiling.
  Traffic traffic = Traffic::Read;
  std::vector<Contender> peers = {};
};

/// A workload whose array is too long to compute on the host. Samples of it are
/// compared with `expect`, and the device checks that it repeats. Neither
/// `expect` nor Problem::second is kept.
std::unique_ptr<Workload>
loadSampled(Platform &platform, const Facts &facts, Problem problem,
            llvm::function_ref<ExpectedElement(uint64_t index)> expect);

/// The values of a period.
std::vector<double> valuesOf(const Data &data);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TASKS_SAMPLEDWORKLOAD_H
