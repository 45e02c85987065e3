#ifndef TALLY_TOOLS_FORMATS_TENSOR_H
#define TALLY_TOOLS_FORMATS_TENSOR_H

#include "tally/DType.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <bit>
#include <memory>
#include <string>
#include <vector>

namespace tally::formats {

static_assert(std::endian::native == std::endian::little,
              "little-endian files are read in place");

using Shape = std::vector<uint64_t>;

/// The limit of NumPy and PyTorch.
inline constexpr size_t maxRank = 64;

/// Bytes that never change, at any address. Copies share them.
struct Bytes {
  llvm::StringRef data;
  std::shared_ptr<const void> owner;
  /// The whole of the mapped file that these lie in, if they do.
  llvm::StringRef mapping = {};

  /// New memory, which `fill` must write in full.
  static Bytes create(size_t size, llvm::function_ref<void(char *)> fill);

  Bytes slice(size_t begin, size_t end) const {
    return {data.slice(begin, end), owner, mapping};
  }

  /// Stops what has been read of a mapped file from counting as this process's
  /// memory, which job schedulers limit. It can still be read.
  void releasePages() const;
};

/// A dense array on the host.
struct Tensor {
  std::string name;
  DType dtype = DType::F32;
  Shape shape;
  Bytes bytes;
  /// Whether the first index varies fastest in memory, as in Fortran.
  bool isColumnMajor = false;
  /// Only ever true of a tensor as it comes from its file.
  bool isBigEndian = false;

  uint64_t count() const { return bytes.data.size() / bytesOf(dtype); }

  /// In bytes. None for row-major order.
  std::vector<int64_t> strides() const;

  /// The elements with these row-major numbers, as a little-endian array of
  /// rank 1. Copies them only if the tensor is column-major or big-endian.
  Tensor slice(uint64_t begin, uint64_t end) const;
  Tensor toRowMajor() const;
  Tensor toLittleEndian() const;
};

/// Throws if that is more than `maxRank`.
void checkRank(size_t rank);

/// The size of such an array. Throws if that does not fit in 64 bits.
uint64_t byteSizeOf(DType dtype, llvm::ArrayRef<uint64_t> shape);

/// "[2, 3]".
std::string formatShape(llvm::ArrayRef<uint64_t> shape);

/// "f32[2, 3]".
std::string formatType(DType dtype, llvm::ArrayRef<uint64_t> shape);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_TENSOR_H
