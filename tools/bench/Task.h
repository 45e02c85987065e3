#ifndef TALLY_TOOLS_BENCH_TASK_H
#define TALLY_TOOLS_BENCH_TASK_H

#include "tally/Kernel.h"
#include "tools/bench/Workload.h"

#include <optional>

namespace tally::bench {

/// What the report says of a task. The peers' scripts work from it.
struct Facts {
  std::string kernel;
  DType dtype = DType::F32;
  uint64_t elements = 0;
  /// Every read and write that the task needs.
  uint64_t movedBytes = 0;
  /// Of a matrix whose rows or columns each get a result.
  std::optional<uint64_t> columns = std::nullopt;
  std::optional<int64_t> axis = std::nullopt;
  std::optional<uint64_t> segments = std::nullopt;
};

/// What a row of the benchmark computes. Any thread may use it.
class Task {
public:
  virtual ~Task() = default;

  virtual Facts facts() const = 0;
  virtual Kernel kernel() const = 0;
  /// The call, but for the results that go to Operands::results.
  virtual Call call(const Device &device, const Operands &operands) const = 0;
  /// Puts the inputs into the platform's buffers.
  virtual std::unique_ptr<Workload> load(Platform &platform) const = 0;
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TASK_H
