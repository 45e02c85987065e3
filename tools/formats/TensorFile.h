#ifndef TALLY_TOOLS_FORMATS_TENSORFILE_H
#define TALLY_TOOLS_FORMATS_TENSORFILE_H

#include "tools/formats/Tensor.h"

#include <optional>

namespace tally::formats {

/// A tensor whose element type is no DType.
struct UnreadableTensor {
  std::string name;
  /// Completes "the tensor has ...".
  std::string reason;
  bool mayHoldFloats = true;
};

struct TensorFile {
  std::string path;
  /// A .safetensors is a list. A .npy is one array, named after the file.
  bool isList = false;
  /// Both sorted by name.
  std::vector<Tensor> tensors;
  std::vector<UnreadableTensor> unreadable;
  /// The JSON text of a list's metadata, if it has any.
  std::string metadata;
  /// The files that hold the tensors, if `path` is a shard index.
  std::vector<std::string> shards;

  bool contains(llvm::StringRef name) const;
  const Tensor *find(llvm::StringRef name) const;

  /// Says where a tensor is, to start a message.
  std::string locate(llvm::StringRef name) const;
  /// The whole message about a tensor that cannot be read.
  std::string explain(const UnreadableTensor &tensor) const;
};

/// Reads a .npy or .safetensors file, which it tells apart by content. Throws
/// an Error that names the file, and the tensor if one is at fault.
TensorFile readTensorFile(const std::string &path);
TensorFile parseTensorFile(const Bytes &bytes, const std::string &path);

/// Whether a path ends in .npy or .safetensors.
bool hasTensorExtension(llvm::StringRef path);

/// Says what a file is, if people mistake that kind for one that Tally reads.
std::optional<llvm::StringRef> describeOtherFormat(llvm::StringRef contents);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_TENSORFILE_H
