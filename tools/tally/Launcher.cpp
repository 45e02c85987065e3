#include "tools/tally/Launcher.h"

#include "runtime/tile/TileDevice.h"
#include "tools/formats/Text.h"

using namespace tally::formats;

namespace tally::cli {

static std::shared_ptr<Device> openDevice(const DeviceOptions &options) {
  if (options.choice == DeviceChoice::Tile) {
    TileOptions tile;
    tile.machine = options.machine.value_or(tile.machine);
    tile.checking = options.check;
    return openTile(tile);
  }
  if (options.machine || options.check)
    fail("{0} needs --device tile", options.machine ? "--machine" : "--check");
  if (options.choice == DeviceChoice::Cpu)
    return openCpu(options.threads);
  if (options.choice == DeviceChoice::Cuda)
    return openCuda();
  try {
    return openCuda();
  } catch (const Error &) {
    return openCpu(options.threads);
  }
}

Launcher::Launcher(const DeviceOptions &options)
    : device(openDevice(options)), stream(device->createStream()) {}

static std::string optionNameOf(const Device &device) {
  if (tileOptionsOf(device))
    return "tile";
  return device.isHost() ? "cpu" : "cuda";
}

std::string Launcher::describeDevice() const {
  return optionNameOf(*device) + " (" + device->description() + ")";
}

void Launcher::describeDevice(JsonWriter &json) const {
  json.textAttribute("device", optionNameOf(*device));
  json.textAttribute("device_name", device->description());
}

View Launcher::reserve(size_t position, DType dtype, uint64_t count) {
  Allocation &allocation = allocations[position];
  uint64_t size = std::max<uint64_t>(count, 1) * bytesOf(dtype);
  if (allocation.size < size) {
    allocation = {}; // Freed first, so that the device never holds both.
    allocation = {device->allocate(size), size};
  }
  return {device.get(), allocation.buffer.get(), dtype, {count}};
}

View Launcher::upload(size_t position, const Tensor &tensor, bool isWritten) {
  llvm::StringRef data = tensor.bytes.data;
  if (device->isHost() && !isWritten)
    return {device.get(),
            const_cast<char *>(data.data()),
            tensor.dtype,
            {tensor.count()}};
  View view = reserve(position, tensor.dtype, tensor.count());
  if (!data.empty())
    stream->upload(view.data, data.data(), data.size());
  return view;
}

static const Tensor &firstTensor(llvm::ArrayRef<HostOperand> arguments) {
  return std::get<Tensor>(*llvm::find_if(arguments, [](const auto &argument) {
    return std::holds_alternative<Tensor>(argument);
  }));
}

Call Launcher::prepare(const Signature &signature,
                       llvm::ArrayRef<HostOperand> arguments) {
  auto isWritten = [&](size_t position) {
    return llvm::any_of(signature.results, [&](const Parameter &result) {
      return result.inPlaceOf == position;
    });
  };
  Call call;
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    Operand &operand = call.arguments.emplace_back();
    if (const auto *tensor = std::get_if<Tensor>(&argument))
      operand = upload(position, *tensor, isWritten(position));
    else if (const auto *scalar = std::get_if<Scalar>(&argument))
      operand = *scalar;
  }
  uint64_t count = firstTensor(arguments).count();
  for (auto [position, result] : llvm::enumerate(signature.results)) {
    Operand &operand = call.results.emplace_back();
    if (!result.inPlaceOf)
      operand = reserve(arguments.size() + position, result.dtype,
                        result.isTensor ? count : 1);
  }
  return call;
}

std::vector<Tensor> Launcher::download(const Signature &signature,
                                       const Call &call, const Shape &shape) {
  std::vector<Tensor> tensors;
  for (auto [result, operand] : llvm::zip(signature.results, call.results)) {
    const View &view = std::get<View>(
        result.inPlaceOf ? call.arguments[*result.inPlaceOf] : operand);
    uint64_t size = byteSizeOf(view.dtype, view.shape);
    Bytes bytes = Bytes::create(size, [&](char *memory) {
      if (size != 0)
        stream->download(memory, view.data, size);
    });
    tensors.push_back(
        {result.name, result.dtype, result.isTensor ? shape : Shape(), bytes});
  }
  return tensors;
}

std::vector<Tensor> Launcher::launch(const Kernel &kernel,
                                     llvm::ArrayRef<HostOperand> arguments) {
  Call call = prepare(kernel.signature(), arguments);
  kernel.launch(*stream, call);
  return download(kernel.signature(), call, firstTensor(arguments).shape);
}

static Tensor sliceOf(const Tensor &tensor, uint64_t begin, uint64_t end) {
  uint64_t size = bytesOf(tensor.dtype);
  return {tensor.name,
          tensor.dtype,
          {end - begin},
          tensor.bytes.slice(begin * size, end * size)};
}

std::vector<Tensor> Launcher::reduce(const Kernel &kernel, const Tensor &tensor,
                                     uint64_t pieceBytes) {
  uint64_t leafBytes = leafSize * bytesOf(tensor.dtype);
  uint64_t step = std::max<uint64_t>(pieceBytes / leafBytes, 1) * leafSize;
  uint64_t length = tensor.count();
  if (length <= step)
    return launch(kernel, HostOperand(tensor));

  Call call;
  PartialState row;
  for (uint64_t first = 0; first < length; first += step) {
    HostOperand piece = sliceOf(tensor, first, std::min(first + step, length));
    call = prepare(kernel.signature(), piece);
    PartialState state = reducePiece(kernel, *stream, call, {first, length});
    row = first == 0 ? std::move(state)
                     : mergePieces(kernel, *stream, call, std::move(row), state);
  }
  finishPieces(kernel, *stream, call, row);
  return download(kernel.signature(), call, tensor.shape);
}

} // namespace tally::cli
