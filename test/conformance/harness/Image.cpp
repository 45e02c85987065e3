#include "test/conformance/harness/Image.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>
#include <numeric>

using namespace conformance;

/// An odd multiple of 16, so that no array is better aligned than it need be.
static constexpr size_t guardBytes = 48;

uint64_t conformance::countOf(const Shape &shape) {
  return std::reduce(shape.begin(), shape.end(), uint64_t(1),
                     std::multiplies());
}

static std::vector<size_t> axesFromFastest(size_t rank, const Layout &layout) {
  std::vector<size_t> axes;
  for (size_t axis : llvm::reverse(layout.innermost))
    if (axis < rank)
      axes.push_back(axis);
  for (size_t axis = rank; axis-- > 0;)
    if (!llvm::is_contained(axes, axis))
      axes.push_back(axis);
  return axes;
}

Region Image::place(DType dtype, Shape shape, const Layout &layout, Use use) {
  size_t rank = shape.size();
  Region region = {dtype, 0, std::move(shape), Offsets(rank)};
  int64_t size = layout.step * bytesOf(dtype);
  for (size_t axis : axesFromFastest(rank, layout)) {
    if (use == Use::Read && llvm::is_contained(layout.repeated, axis))
      continue;
    if (use == Use::Read && llvm::is_contained(layout.broadcast, axis))
      region.shape[axis] = 1;
    int64_t extent = std::max<int64_t>(region.shape[axis], 1);
    region.strides[axis] = size;
    if (llvm::is_contained(layout.flipped, axis)) {
      region.start += size * (extent - 1);
      region.strides[axis] = -size;
    }
    size = size * extent + layout.padding;
  }
  while (use == Use::Read && !region.shape.empty() &&
         llvm::is_contained(layout.broadcast, rank - region.shape.size())) {
    region.shape.erase(region.shape.begin());
    region.strides.erase(region.strides.begin());
  }

  size_t first = bytes.size() + guardBytes + shiftOf(layout.start, dtype);
  region.start += first;
  bytes.resize((first + size + guardBytes) / 32 * 32,
               use == Use::Read ? argumentFiller : resultFiller);
  return region;
}

/// Calls `visit` with a zero of an unsigned type that is as wide as `dtype`.
template <typename Visit>
static void withWord(DType dtype, Visit visit) {
  switch (bytesOf(dtype)) {
  case 1:
    return visit(uint8_t(0));
  case 2:
    return visit(uint16_t(0));
  case 4:
    return visit(uint32_t(0));
  default:
    return visit(uint64_t(0));
  }
}

Array Image::read(const Runs &runs) const {
  Array values;
  for (const Run &run : runs)
    withWord(run.dtype, [&](auto word) {
      values.resize(values.size() + run.offsets.size());
      auto next = values.end() - run.offsets.size();
      for (int64_t offset : run.offsets) {
        std::memcpy(&word, &bytes[run.start + offset], sizeof(word));
        *next++ = word;
      }
    });
  return values;
}

void Image::write(const Runs &runs, const Array &values) {
  auto next = values.begin();
  for (const Run &run : runs)
    withWord(run.dtype, [&](auto word) {
      for (int64_t offset : run.offsets) {
        word = *next++;
        std::memcpy(&bytes[run.start + offset], &word, sizeof(word));
      }
    });
}
