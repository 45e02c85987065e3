// .npy, .safetensors, a shard index and a tile mapping. Each reader gets every
// input, and what Tally writes of a file must read back the same.

#include "compiler/targets/tile/MappingJson.h"
#include "test/fuzz/Fuzzer.h"
#include "tools/formats/Json.h"
#include "tools/formats/Npy.h"
#include "tools/formats/Safetensors.h"
#include "tools/formats/Shards.h"
#include "tools/formats/Text.h"

#include "llvm/Support/Unicode.h"

using namespace tally::formats;
using namespace tally::fuzz;

static void checkReadsBack(const TensorFile &file) {
  std::vector<Tensor> tensors;
  for (const Tensor &tensor : file.tensors) {
    require(tensor.bytes.data.size() == byteSizeOf(tensor.dtype, tensor.shape),
            "a tensor has the bytes of its shape");
    tensors.push_back(tensor.toRowMajor());
    uint64_t middle = tensor.count() / 2;
    require(tensors.back().bytes.data ==
                tensor.slice(0, middle).bytes.data.str() +
                    tensor.slice(middle, tensor.count()).bytes.data.str(),
            "pieces make up their tensor");
  }

  std::string written;
  llvm::raw_string_ostream stream(written);
  if (file.isList)
    writeSafetensors(stream, tensors, file.metadata);
  else if (!tensors.empty())
    writeNpy(stream, tensors.front());
  else
    return;
  TensorFile again = parseTensorFile({written, nullptr}, file.path);
  require(llvm::equal(tensors, again.tensors,
                      [](const Tensor &left, const Tensor &right) {
                        return left.name == right.name &&
                               left.dtype == right.dtype &&
                               left.shape == right.shape &&
                               left.bytes.data == right.bytes.data;
                      }),
          "what is written reads back");
}

static bool readTensors(llvm::StringRef contents) {
  TensorFile file;
  try {
    file = parseTensorFile({contents, nullptr}, "file");
  } catch (const tally::Error &error) {
    require(llvm::sys::unicode::columnWidthUTF8(error.what()) > 0,
            "a message is printable");
    return false;
  }
  for (const UnreadableTensor &tensor : file.unreadable)
    require(llvm::sys::unicode::columnWidthUTF8(file.explain(tensor)) > 0,
            "a message is printable");
  checkReadsBack(file);
  return true;
}

static void readMapping(llvm::StringRef contents) {
  auto mapping = mlir::tally::parseMapping(parseJson(contents));
  if (!mapping)
    fail("{0}", toString(mapping.takeError()));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef contents = asText(data, size);
  wasAccepted = readTensors(contents) ||
                accepts([&] { parseShardIndex(contents, "index.json"); }) ||
                accepts([&] { readMapping(contents); });
  return 0;
}
