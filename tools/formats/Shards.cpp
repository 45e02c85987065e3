#include "tools/formats/Shards.h"

#include "tools/formats/Files.h"
#include "tools/formats/Json.h"
#include "tools/formats/Npy.h"
#include "tools/formats/Safetensors.h"
#include "tools/formats/Text.h"

#include <filesystem>

namespace json = llvm::json;

namespace tally::formats {

bool hasIndexExtension(llvm::StringRef path) {
  return path.ends_with_insensitive(".json");
}

ShardIndex parseShardIndex(llvm::StringRef text, const std::string &path) {
  if (std::optional<llvm::StringRef> other = describeOtherFormat(text))
    fail("is {0}", *other);
  text.consume_front("\xEF\xBB\xBF"); // The byte order mark of some editors.
  json::Object root = parseJsonObject(text);
  const json::Object *shardByTensor = root.getObject("weight_map");
  if (!shardByTensor)
    fail("is not a shard index: it has no 'weight_map' object");
  std::filesystem::path folder = std::filesystem::path(path).parent_path();
  ShardIndex index;
  for (const auto *member : json::sortedElements(*shardByTensor)) {
    std::optional<llvm::StringRef> shard = member->second.getAsString();
    if (!shard || shard->empty() || shard->contains('\0'))
      fail("tensor {0}: needs the name of a shard", quote(member->first));
    index[folder / shard->str()].push_back(member->first.str());
  }
  return index;
}

ShardIndex readShardIndex(const std::string &path) {
  Bytes bytes = readFile(path);
  return withContext(path, [&] { return parseShardIndex(bytes.data, path); });
}

static TensorFile readShards(const ShardIndex &index,
                             const std::string &indexPath) {
  TensorFile whole;
  whole.path = indexPath;
  whole.isList = true;
  for (const auto &[path, names] : index) {
    TensorFile shard =
        withContext(indexPath, [&] { return readTensorFile(path); });
    if (whole.shards.empty())
      whole.metadata = shard.metadata;
    whole.shards.push_back(path);
    for (const std::string &name : names) {
      if (!shard.contains(name))
        fail("{0}: lacks tensor {1}, which {2} puts there", printable(path),
             quote(name), printable(indexPath));
      if (const Tensor *tensor = shard.find(name))
        whole.tensors.push_back(*tensor);
      else
        whole.unreadable.push_back(*std::ranges::find(shard.unreadable, name,
                                                      &UnreadableTensor::name));
    }
  }
  std::ranges::sort(whole.tensors, {}, &Tensor::name);
  std::ranges::sort(whole.unreadable, {}, &UnreadableTensor::name);
  return whole;
}

TensorFile readTensorsOrShards(const std::string &path) {
  Bytes bytes = readFile(path);
  if (!hasIndexExtension(path) || isNpy(bytes.data) ||
      isSafetensors(bytes.data))
    return parseTensorFile(bytes, path);
  return readShards(
      withContext(path, [&] { return parseShardIndex(bytes.data, path); }),
      path);
}

} // namespace tally::formats
