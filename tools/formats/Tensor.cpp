#include "tools/formats/Tensor.h"

#include "tools/formats/Text.h"

#include <algorithm>
#include <sys/mman.h>

namespace tally::formats {

Bytes Bytes::create(size_t size, llvm::function_ref<void(char *)> fill) {
  std::shared_ptr<char[]> memory(new char[size]);
  fill(memory.get());
  return {{memory.get(), size}, memory};
}

void Bytes::releasePages() const {
  // MemoryBuffer::dontNeedIfMmap calls posix_madvise, which glibc ignores.
  if (!mapping.empty())
    madvise(const_cast<char *>(mapping.data()), mapping.size(), MADV_DONTNEED);
}

std::vector<int64_t> Tensor::strides() const {
  if (!isColumnMajor)
    return {};
  std::vector<int64_t> result;
  uint64_t stride = bytesOf(dtype);
  for (uint64_t extent : shape)
    result.push_back(
        static_cast<int64_t>(std::exchange(stride, stride * extent)));
  return result;
}

Tensor Tensor::slice(uint64_t begin, uint64_t end) const {
  uint64_t size = bytesOf(dtype);
  auto asArray = [&](const Bytes &elements) {
    return Tensor{name, dtype, {end - begin}, elements, false, isBigEndian}
        .toLittleEndian();
  };
  if (!isColumnMajor || begin == end)
    return asArray(bytes.slice(begin * size, end * size));

  std::vector<int64_t> steps = strides();
  Shape index(shape.size());
  uint64_t source = 0;
  for (uint64_t axis = shape.size(), rest = begin; axis-- > 0;) {
    index[axis] = std::exchange(rest, rest / shape[axis]) % shape[axis];
    source += index[axis] * steps[axis];
  }
  auto gather = [&](char *target) {
    for (uint64_t element = begin; element < end; ++element, target += size) {
      std::memcpy(target, bytes.data.data() + source, size);
      for (size_t axis = shape.size(); axis-- > 0; index[axis] = 0) {
        source += steps[axis];
        if (++index[axis] < shape[axis])
          break;
        source -= shape[axis] * steps[axis];
      }
    }
  };
  return asArray(Bytes::create((end - begin) * size, gather));
}

Tensor Tensor::toRowMajor() const {
  return {name, dtype, shape, slice(0, count()).bytes};
}

Tensor Tensor::toLittleEndian() const {
  if (!isBigEndian)
    return *this;
  auto swap = [&, size = bytesOf(dtype)](char *target) {
    for (const char *source = bytes.data.begin(); source != bytes.data.end();
         source += size)
      target = std::reverse_copy(source, source + size, target);
  };
  return {name, dtype, shape, Bytes::create(bytes.data.size(), swap),
          isColumnMajor};
}

void checkRank(size_t rank) {
  if (rank > maxRank)
    fail("has {0} dimensions; the limit is {1}", rank, maxRank);
}

uint64_t byteSizeOf(DType dtype, llvm::ArrayRef<uint64_t> shape) {
  if (llvm::is_contained(shape, 0))
    return 0;
  uint64_t size = bytesOf(dtype);
  for (uint64_t extent : shape)
    if (__builtin_mul_overflow(size, extent, &size))
      fail("the size of {0} overflows 64 bits", formatType(dtype, shape));
  return size;
}

std::string formatShape(llvm::ArrayRef<uint64_t> shape) {
  return llvm::formatv("[{0}]", llvm::iterator_range(shape));
}

std::string formatType(DType dtype, llvm::ArrayRef<uint64_t> shape) {
  return std::string(nameOf(dtype)) + formatShape(shape);
}

} // namespace tally::formats
