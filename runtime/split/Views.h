// Views of states, and other views of the caller's tensors.

#ifndef TALLY_RUNTIME_SPLIT_VIEWS_H
#define TALLY_RUNTIME_SPLIT_VIEWS_H

#include "tally/Kernel.h"

#include <span>

namespace tally::split {

using Shape = std::vector<uint64_t>;
using Strides = std::vector<int64_t>;
using Bytes = std::vector<std::byte>;

uint64_t countOf(const Shape &shape);
Strides denseStrides(const Shape &shape, size_t elementBytes);

/// The view with exactly this shape, to which it broadcasts, and with strides.
View broadcast(const View &view, const Shape &shape);

/// The same elements along these axes, in this order. It must have strides.
View pickAxes(const View &view, std::span<const size_t> axes);

/// Where the fields of a state lie in memory: each aligned, the widest first.
class StateLayout {
public:
  /// Of the state that this kernel returns.
  explicit StateLayout(const Kernel &kernel);

  size_t bytes() const { return stride; }

  /// An array for each field, of states that are side by side unless `strides`
  /// says otherwise.
  std::vector<Operand> view(const Device *device, void *states,
                            const Shape &shape, Strides strides = {}) const;

  /// Zeroes the bytes that no field has.
  void clearPadding(std::span<std::byte> states) const;

private:
  std::vector<std::pair<DType, size_t>> fields;
  size_t used = 0, stride = 0;
};

/// Memory of a stream's device, which lasts as long as this.
class Temporaries {
public:
  explicit Temporaries(Stream &stream) : stream(stream) {}

  std::byte *allocate(size_t bytes);
  std::byte *upload(std::span<const std::byte> bytes);
  /// An array of rank 1.
  View upload(DType dtype, std::span<const std::byte> elements);
  /// Queues a copy in row-major order.
  View copyDense(View view);

private:
  Stream &stream;
  std::vector<Buffer> buffers;
};

} // namespace tally::split

#endif // TALLY_RUNTIME_SPLIT_VIEWS_H
