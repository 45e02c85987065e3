#include "tools/tally/Health.h"

#include "runtime/tile/TileDevice.h"
#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"

using namespace tally::formats;

namespace tally::cli {

std::optional<DType> HealthMeter::findLackedType(DType dtype) {
  if (options.device.choice != DeviceChoice::Tile)
    return std::nullopt;
  auto [entry, isNew] = lackedTypes.try_emplace(dtype);
  if (!isNew)
    return entry->second;
  const Kernel &kernel = health.forType(dtype);
  try {
    // On a full machine and with no data, only a type can be refused.
    planForTiles(kernel, TileOptions().machine, 0);
  } catch (const Error &) {
    entry->second =
        isFloat(dtype) ? dtype : kernel.signature().results.back().dtype;
  }
  return entry->second;
}

void HealthMeter::measureBatch(const TensorFile &file, const HostList &batch,
                               ProgressBar &progress,
                               std::vector<TensorHealth> &measured) {
  const Tensor &first = batch.front();
  const Kernel &kernel = health.forType(first.dtype);
  bool isAlone = batch.size() == 1;
  auto done = [&](uint64_t bytes) {
    first.bytes.releasePages();
    progress.advance(bytes);
  };
  std::vector<HostList> fields =
      withContext(isAlone ? file.locate(first.name) : file.path, [&] {
        if (isAlone)
          return launcher.reduce(kernel, first, options.pieceBytes, done);
        // Only a .npy can be big-endian, and it holds one tensor.
        std::vector<HostList> rows = launcher.launch(kernel, {{batch}, Each{}});
        done(llvm::sum_of(llvm::map_range(batch, [](const Tensor &tensor) {
          return tensor.bytes.data.size();
        })));
        return rows;
      });
  for (auto [row, tensor] : llvm::enumerate(batch)) {
    measured.push_back(
        {file.path, tensor.name, tensor.dtype, tensor.shape, {}});
    for (const HostList &field : fields)
      measured.back().fields.emplace_back(field.front().name,
                                          elementOf(field.front(), row));
  }
}

std::vector<TensorHealth> HealthMeter::measure(const TensorFile &file,
                                               ProgressBar &progress) {
  struct Batch {
    HostList tensors;
    uint64_t bytes = 0;
  };
  std::map<DType, Batch> batches;
  std::vector<TensorHealth> measured;
  for (const Tensor &tensor : file.tensors) {
    uint64_t bytes = tensor.bytes.data.size();
    if (findLackedType(tensor.dtype))
      continue;
    if (bytes > options.pieceBytes) {
      measureBatch(file, {tensor}, progress, measured);
      continue;
    }
    Batch &batch = batches[tensor.dtype];
    if (batch.bytes + bytes > options.pieceBytes)
      measureBatch(file, std::exchange(batch, {}).tensors, progress, measured);
    batch.tensors.push_back(tensor);
    batch.bytes += bytes;
  }
  for (const Batch &batch : llvm::make_second_range(batches))
    measureBatch(file, batch.tensors, progress, measured);
  std::ranges::sort(measured, {}, &TensorHealth::name);
  return measured;
}

} // namespace tally::cli
