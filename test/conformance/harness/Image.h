#ifndef TALLY_TEST_CONFORMANCE_HARNESS_IMAGE_H
#define TALLY_TEST_CONFORMANCE_HARNESS_IMAGE_H

#include "test/conformance/harness/Operands.h"

#include <span>

namespace conformance {

using Shape = std::vector<uint64_t>;
using Offsets = std::vector<int64_t>;

uint64_t countOf(const Shape &shape);

/// How an array lies in memory. The default is dense, in row-major order. Axes
/// that the array lacks are ignored.
struct Layout {
  /// These axes run fastest, the last most of all.
  std::vector<size_t> innermost = {};
  /// These have negative strides.
  std::vector<size_t> flipped = {};
  /// These have a stride of zero, unless the array is written.
  std::vector<size_t> repeated = {};
  /// These are left to broadcasting, unless the array is written.
  std::vector<size_t> broadcast = {};
  /// In elements, from one to the next along the fastest axis.
  unsigned step = 1;
  /// In bytes, after each run along every axis.
  unsigned padding = 0;
  Start start = Start::Aligned;

  bool operator==(const Layout &) const = default;
};

/// An array within an Image. Positions and strides are in bytes.
struct Region {
  DType dtype = DType::F32;
  int64_t start = 0;
  Shape shape = {};
  Offsets strides = {};
};

/// Elements within an Image, each at `start` plus its offset.
struct Run {
  DType dtype = DType::F32;
  int64_t start = 0;
  std::span<const int64_t> offsets;
};
using Runs = std::vector<Run>;

/// What a device's memory is to hold: arrays, and guard bytes around them and
/// in their gaps.
struct Image {
  enum class Use : uint8_t { Read, Written };

  Region place(DType dtype, Shape shape, const Layout &layout, Use use);

  Array read(const Runs &runs) const;
  void write(const Runs &runs, const Array &values);

  std::vector<uint8_t> bytes;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_IMAGE_H
