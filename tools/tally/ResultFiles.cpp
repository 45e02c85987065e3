#include "tools/tally/ResultFiles.h"

#include "tools/formats/Npy.h"
#include "tools/formats/OutputFiles.h"
#include "tools/formats/Safetensors.h"
#include "tools/formats/Text.h"

#include <filesystem>

using namespace tally::formats;

namespace tally::cli {

/// The result as one array, unless it is tensors or scalars of several types.
static std::optional<Tensor> asOneArray(const Result &result) {
  const HostList &values = result.values;
  if (!result.isPerTensor)
    return values.front();
  if (result.parameter.isTensor ||
      !llvm::all_equal(llvm::map_range(values, std::mem_fn(&Tensor::dtype))))
    return std::nullopt;
  DType dtype = result.parameter.dtype;
  Bytes bytes = Bytes::create(values.size() * bytesOf(dtype), [&](char *next) {
    for (const Tensor &scalar : values)
      next = llvm::copy(scalar.bytes.data, next);
  });
  return Tensor{"", dtype, {values.size()}, bytes};
}

static OutputFile fileFor(const std::string &folder, const Result &result,
                          const Inputs &inputs) {
  const Parameter &parameter = result.parameter;
  std::string stem = std::filesystem::path(folder) / parameter.name;
  HostList values = result.values;
  std::string metadata;
  if (parameter.inPlaceOf && inputs.files.at(parameter.name).isList) {
    // It goes out as it came in.
    const TensorFile &input = inputs.files.at(parameter.name);
    metadata = input.metadata;
    for (auto [value, original] : llvm::zip_equal(values, input.tensors))
      value.name = original.name;
  } else if (std::optional<Tensor> array = asOneArray(result);
             array && npyCanHold(array->dtype)) {
    return {stem + ".npy", [array = *array](llvm::raw_ostream &stream) {
              writeNpy(stream, array);
            }};
  }
  return {stem + ".safetensors",
          [values = std::move(values), metadata](llvm::raw_ostream &stream) {
            writeSafetensors(stream, values, metadata);
          }};
}

std::vector<std::string>
writeResultFiles(const std::string &folder, llvm::ArrayRef<Result> results,
                 const Inputs &inputs, std::vector<std::string> otherInputs) {
  std::vector<OutputFile> outputs;
  std::vector<std::string> paths;
  for (const Result &result : results) {
    outputs.push_back(fileFor(folder, result, inputs));
    paths.push_back(outputs.back().path);
  }
  llvm::append_range(otherInputs, inputs.paths());
  withContext("--out " + quote(folder), [&] { createFolder(folder); });
  writeFiles(outputs, otherInputs);
  return paths;
}

} // namespace tally::cli
