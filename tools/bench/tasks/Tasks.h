#ifndef TALLY_TOOLS_BENCH_TASKS_TASKS_H
#define TALLY_TOOLS_BENCH_TASKS_TASKS_H

#include "tools/bench/Task.h"
#include "tools/bench/tasks/Models.h"

#include <bit>

namespace tally::bench {

inline Scalar f32Scalar(float value) {
  return {DType::F32, std::bit_cast<uint32_t>(value)};
}

/// The part of each array that a task takes.
enum class Slice : uint8_t { Whole, AllButLast, AllButFirst };

/// One dense row.
std::shared_ptr<Task> flatTask(Work work, Slice slice = Slice::Whole);

std::shared_ptr<Task> fusedTask(Fused kernel, uint64_t count);

/// A dense f32 matrix in row-major order.
struct Matrix {
  uint64_t rows = 0;
  uint64_t columns = 0;

  uint64_t elements() const { return rows * columns; }
  View at(const Device &device, std::byte *data) const {
    return {&device, data, DType::F32, {rows, columns}};
  }
};

std::shared_ptr<Task> axisSumTask(Matrix matrix, int64_t axis);

/// The f32 sums of segments of one length, or if none is given, of lengths
/// drawn from Pareto(1).
std::shared_ptr<Task> segmentSumTask(uint64_t elements,
                                     std::optional<uint64_t> length);

/// The examples, on each row of a matrix.
std::shared_ptr<Task> softmaxTask(Matrix matrix);
std::shared_ptr<Task> rmsNormTask(Matrix matrix);

/// `unscale_clip` on a list, with clipping active in every call.
std::shared_ptr<Task> clipTask(DType dtype, Shapes shapes);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TASKS_TASKS_H
