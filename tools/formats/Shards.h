// Checkpoints whose tensors lie in several .safetensors files.

#ifndef TALLY_TOOLS_FORMATS_SHARDS_H
#define TALLY_TOOLS_FORMATS_SHARDS_H

#include "tools/formats/TensorFile.h"

#include <map>

namespace tally::formats {

/// The names of the tensors in each shard, by the shard's path.
using ShardIndex = std::map<std::string, std::vector<std::string>>;

bool hasIndexExtension(llvm::StringRef path);

/// Reads a sharded checkpoint's `model.safetensors.index.json`.
ShardIndex readShardIndex(const std::string &path);
ShardIndex parseShardIndex(llvm::StringRef text, const std::string &path);

/// As `readTensorFile`. But for an index it gives the tensors that it names, as
/// one list with the metadata of the first shard.
TensorFile readTensorsOrShards(const std::string &path);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_SHARDS_H
