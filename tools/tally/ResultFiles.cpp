#include "tools/tally/ResultFiles.h"

#include "tools/formats/Npy.h"
#include "tools/formats/Safetensors.h"
#include "tools/formats/Text.h"

#include <filesystem>

using namespace tally::formats;

namespace tally::cli {

ResultFiles::ResultFiles(std::string folder, Signature signature,
                         llvm::ArrayRef<TensorFile> inputs)
    : folder(std::move(folder)), signature(std::move(signature)),
      inputs(inputs), valuesByResult(this->signature.results.size()) {}

void ResultFiles::add(const std::string &name, llvm::ArrayRef<Tensor> results) {
  for (auto [values, result] : llvm::zip_equal(valuesByResult, results)) {
    values.push_back(result);
    if (inputs.front().isList)
      values.back().name = name;
  }
}

static Tensor stack(llvm::ArrayRef<Tensor> scalars) {
  DType dtype = scalars.front().dtype;
  Bytes bytes = Bytes::create(scalars.size() * bytesOf(dtype), [&](char *next) {
    for (const Tensor &scalar : scalars)
      next = llvm::copy(scalar.bytes.data, next);
  });
  return {"", dtype, {scalars.size()}, bytes};
}

/// An argument that is written in place keeps the metadata that it came with.
std::string ResultFiles::metadataFor(const Parameter &result) const {
  if (!result.inPlaceOf)
    return "";
  size_t file = llvm::count_if(
      llvm::ArrayRef(signature.arguments).take_front(*result.inPlaceOf),
      [](const Parameter &argument) { return argument.isTensor; });
  return inputs[file].metadata;
}

OutputFile ResultFiles::fileFor(const Parameter &result,
                                llvm::ArrayRef<Tensor> values) const {
  std::string stem = std::filesystem::path(folder) / result.name;
  bool isList = inputs.front().isList;
  bool isOneArray =
      !(isList && result.isTensor) &&
      llvm::all_equal(llvm::map_range(values, std::mem_fn(&Tensor::dtype)));
  if (isOneArray && npyCanHold(values.front().dtype))
    return {stem + ".npy", [=](llvm::raw_ostream &stream) {
              writeNpy(stream, isList ? stack(values) : values.front());
            }};
  return {stem + ".safetensors",
          [values, metadata = metadataFor(result)](llvm::raw_ostream &stream) {
            writeSafetensors(stream, values, metadata);
          }};
}

std::vector<std::string>
ResultFiles::write(std::vector<std::string> inputPaths) const {
  for (const TensorFile &input : inputs)
    inputPaths.push_back(input.path);

  std::vector<OutputFile> outputs;
  std::vector<std::string> outputPaths;
  for (auto [result, values] : llvm::zip(signature.results, valuesByResult)) {
    outputs.push_back(fileFor(result, values));
    outputPaths.push_back(outputs.back().path);
  }

  withContext("--out " + quote(folder), [&] { createFolder(folder); });
  writeFiles(outputs, inputPaths);
  return outputPaths;
}

} // namespace tally::cli
