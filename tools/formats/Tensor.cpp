#include "tools/formats/Tensor.h"

#include "tools/formats/Text.h"

namespace tally::formats {

Bytes Bytes::create(size_t size, llvm::function_ref<void(char *)> fill) {
  std::shared_ptr<char[]> memory(new char[size]);
  fill(memory.get());
  return {{memory.get(), size}, memory};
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
