#include "tools/tally/Launcher.h"

#include "runtime/tile/TileDevice.h"
#include "tools/formats/Text.h"
#include "tools/tally/ResultViews.h"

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

bool Launcher::isChecking() const {
  const TileOptions *tiles = tileOptionsOf(*device);
  return tiles && tiles->checking;
}

std::string Launcher::describeDevice() const {
  return optionNameOf(*device) + " (" + device->description() +
         (isChecking() ? ", checked)" : ")");
}

void Launcher::describeDevice(JsonWriter &json) const {
  json.textAttribute("device", optionNameOf(*device));
  json.textAttribute("device_name", device->description());
  if (isChecking())
    json.attribute("checked", true);
}

static uint64_t sizeOf(const View &view) {
  return byteSizeOf(view.dtype, view.shape);
}

/// The bytes from the start of one view to that of another.
static uint64_t distance(const View &from, const View &to) {
  return static_cast<char *>(to.data) - static_cast<char *>(from.data);
}

static llvm::MutableArrayRef<View> viewsOf(Operand &operand) {
  if (auto *list = std::get_if<List>(&operand))
    return *list;
  if (auto *view = std::get_if<View>(&operand))
    return *view;
  return {};
}

void Launcher::reserve(size_t position, llvm::MutableArrayRef<View> views) {
  constexpr uint64_t vectorBytes = 16;
  uint64_t size = 1;
  for (const View &view : views)
    size = llvm::SaturatingAdd(size, sizeOf(view), vectorBytes);
  if (size > std::numeric_limits<int64_t>::max())
    throw std::bad_alloc();
  Allocation &allocation = allocations[position];
  if (allocation.size < size) {
    allocation = {}; // Freed first, so that the device never holds both.
    allocation = {device->allocate(size), size};
  }
  std::byte *next = allocation.buffer.get();
  for (View &view : views) {
    view.device = device.get();
    view.data = next;
    next += llvm::alignTo(sizeOf(view), vectorBytes);
  }
}

List Launcher::upload(size_t position, llvm::ArrayRef<Tensor> tensors,
                      bool isWritten) {
  List views;
  for (const Tensor &tensor : tensors)
    views.push_back({device.get(), const_cast<char *>(tensor.bytes.data.data()),
                     tensor.dtype, tensor.shape,
                     isWritten ? std::vector<int64_t>() : tensor.strides()});
  if (device->isHost() && !isWritten)
    return views;
  reserve(position, views);

  // Each copy waits for the device, so small neighbours go together.
  constexpr uint64_t stagingBytes = 1 << 20;
  std::string staged;
  const View *start = nullptr;
  auto flush = [&] {
    if (!staged.empty())
      stream->upload(start->data, staged.data(), staged.size());
    staged.clear();
  };
  for (auto [tensor, view] : llvm::zip(tensors, views)) {
    Bytes bytes = isWritten ? tensor.toRowMajor().bytes : tensor.bytes;
    if (staged.size() + bytes.data.size() > stagingBytes)
      flush();
    if (bytes.data.size() > stagingBytes) {
      stream->upload(view.data, bytes.data.data(), bytes.data.size());
      continue;
    }
    if (staged.empty())
      start = &view;
    staged.resize(distance(*start, view));
    staged += bytes.data;
  }
  flush();
  return views;
}

Call Launcher::prepare(const Signature &signature, const HostCall &host) {
  Call call;
  size_t position = 0;
  for (const HostOperand &argument : host.arguments) {
    bool isWritten = llvm::any_of(signature.results, [&](const Parameter &own) {
      return own.inPlaceOf == position;
    });
    Operand &operand = call.arguments.emplace_back();
    if (const auto *tensor = std::get_if<Tensor>(&argument))
      operand = upload(position, *tensor, isWritten).front();
    else if (const auto *list = std::get_if<HostList>(&argument))
      operand = upload(position, *list, isWritten);
    else if (const auto *scalar = std::get_if<Scalar>(&argument))
      operand = *scalar;
    ++position;
  }

  if (const auto *axes = std::get_if<Axes>(&host.rows))
    call.rows = *axes;
  else if (const auto *offsets = std::get_if<Tensor>(&host.rows))
    call.rows = Segments{upload(position++, *offsets, false).front()};
  else if (std::holds_alternative<Each>(host.rows))
    call.rows = Each{};

  addResults(signature, call, host.keepsMemberTypes);
  for (auto [result, operand] : llvm::zip(signature.results, call.results)) {
    reserve(position++, viewsOf(operand));
    // Nothing writes the elements that lie outside all segments.
    if (auto *view = std::get_if<View>(&operand);
        view && result.isTensor && std::holds_alternative<Segments>(call.rows))
      stream->upload(view->data, std::string(sizeOf(*view), '\0').data(),
                     sizeOf(*view));
  }
  return call;
}

HostList Launcher::download(llvm::ArrayRef<View> views,
                            const std::string &name) {
  if (views.empty())
    return {};
  uint64_t size = distance(views.front(), views.back()) + sizeOf(views.back());
  Bytes bytes = Bytes::create(size, [&](char *memory) {
    if (size != 0)
      stream->download(memory, views.front().data, size);
  });
  HostList tensors;
  for (const View &view : views) {
    uint64_t begin = distance(views.front(), view);
    tensors.push_back({name, view.dtype, view.shape,
                       bytes.slice(begin, begin + sizeOf(view))});
  }
  return tensors;
}

std::vector<HostList> Launcher::download(const Signature &signature,
                                         Call &call) {
  stream->synchronize();
  std::vector<HostList> results;
  for (auto [result, operand] : llvm::zip(signature.results, call.results))
    results.push_back(download(
        viewsOf(result.inPlaceOf ? call.arguments[*result.inPlaceOf] : operand),
        result.name));
  return results;
}

std::vector<HostList> Launcher::launch(const Kernel &kernel,
                                       const HostCall &host) {
  Call call = prepare(kernel.signature(), host);
  kernel.launch(*stream, call);
  return download(kernel.signature(), call);
}

std::vector<HostList>
Launcher::reduce(const Kernel &kernel, const Tensor &tensor,
                 uint64_t pieceBytes, llvm::function_ref<void(uint64_t)> done) {
  uint64_t leafBytes = leafSize * bytesOf(tensor.dtype);
  uint64_t step = std::max<uint64_t>(pieceBytes / leafBytes, 1) * leafSize;
  uint64_t length = tensor.count();
  if (length <= step) {
    std::vector<HostList> results = launch(kernel, {{tensor.toLittleEndian()}});
    done(tensor.bytes.data.size());
    return results;
  }

  Call call;
  HostCall piece;
  PartialState row;
  for (uint64_t first = 0; first < length; first += step) {
    uint64_t end = std::min(first + step, length);
    piece.arguments = {tensor.slice(first, end)};
    call = prepare(kernel.signature(), piece);
    PartialState state = reducePiece(kernel, *stream, call, {first, length});
    row = first == 0
              ? std::move(state)
              : mergePieces(kernel, *stream, call, std::move(row), state);
    done((end - first) * bytesOf(tensor.dtype));
  }
  finishPieces(kernel, *stream, call, row);
  return download(kernel.signature(), call);
}

} // namespace tally::cli
