#include "compiler/jit/Kernel.h"
#include "compiler/jit/Compile.h"
#include "runtime/LoadedVariant.h"
#include "runtime/ProcessLocal.h"
#include "runtime/tile/TileDevice.h"

#include <map>
#include <mutex>

using namespace tally;

static bool isAligned(const std::vector<Parameter> &parameters,
                      const std::vector<uint64_t> &addresses,
                      Alignment alignment) {
  for (size_t i = 0; i < parameters.size(); ++i)
    if (addresses[i] % addressMultiple(alignment, parameters[i].isTensor,
                                       bytesOf(parameters[i].dtype)))
      return false;
  return true;
}

class Kernel::Impl {
public:
  explicit Impl(KernelSource source, std::string schedule = "",
                TileMapping mapping = {})
      : source(std::move(source)), schedule(std::move(schedule)),
        mapping(std::move(mapping)) {}

  CompileOptions getOptions(const std::string &target,
                            Alignment alignment = Alignment::Vector) const {
    return {target, {.alignment = alignment}, {}, schedule, mapping};
  }

  /// Checks the call, and finds or compiles the code for it.
  std::pair<const LoadedVariant &, BoundCall> prepare(Stream &stream,
                                                      const Call &call) {
    Device &device = stream.device();
    BoundCall bound = tally::bind(source.signature, call, device);
    Alignment alignment =
        device.isHost() ? Alignment::Byte : getAlignment(bound);

    std::lock_guard lock(mutex.get());
    Key key = {&device, alignment};
    auto load = [&](auto &&variant) {
      variants.try_emplace(key, device.shared_from_this(), source.signature,
                           std::forward<decltype(variant)>(variant));
    };
    if (!variants.contains(key)) {
      CompileOptions options = getOptions(device.target(), alignment);
      if (const TileOptions *tiles = tileOptionsOf(device))
        load(compileTileVariant(source, options, tiles->checking));
      else
        load(compileVariant(source, options));
    }
    return {variants.at(key), std::move(bound)};
  }

  const KernelSource source;
  const std::string schedule;
  const TileMapping mapping;

private:
  using Key = std::pair<const Device *, Alignment>;

  Alignment getAlignment(const BoundCall &call) const {
    for (Alignment alignment : {Alignment::Vector, Alignment::Element})
      if (isAligned(source.signature.arguments, call.argumentAddresses,
                    alignment) &&
          isAligned(source.signature.results, call.resultAddresses, alignment))
        return alignment;
    return Alignment::Byte;
  }

  ProcessLocal<std::mutex> mutex;
  /// Each variant keeps its device alive, so no address is ever reused.
  std::map<Key, LoadedVariant> variants;
};

Kernel::Kernel(std::shared_ptr<Impl> impl) : impl(std::move(impl)) {}

Kernel Kernel::fromSource(const std::string &text, const std::string &fileName,
                          const std::string &name) {
  return Kernel(std::make_shared<Impl>(parseKernel(text, fileName, name)));
}

Kernel Kernel::fromLibrary(const std::string &name, DType dtype,
                           std::optional<DType> accumulator) {
  return Kernel(
      std::make_shared<Impl>(buildLibraryKernel(name, dtype, accumulator)));
}

Kernel Kernel::withSchedule(const std::string &schedule) const {
  return Kernel(std::make_shared<Impl>(impl->source, schedule, impl->mapping));
}

Kernel Kernel::withMapping(TileMapping mapping) const {
  // A mapping of no tiles covers an empty row; it does not leave the choice
  // open.
  if (mapping.empty())
    mapping.emplace_back();
  return Kernel(
      std::make_shared<Impl>(impl->source, impl->schedule, std::move(mapping)));
}

const Signature &Kernel::signature() const { return impl->source.signature; }

const std::string &Kernel::source() const { return impl->source.text; }

std::string Kernel::emit(const std::string &target, Format format,
                         Alignment alignment) const {
  return compileToText(impl->source, impl->getOptions(target, alignment),
                       format);
}

std::string Kernel::emitForTiles(const std::string &machine, uint64_t length,
                                 Format format) const {
  return compileTilesToText(impl->source, impl->getOptions(machine), length,
                            format);
}

TilePlan Kernel::planForTiles(const std::string &machine,
                              uint64_t length) const {
  return compileTilePlan(impl->source, impl->getOptions(machine), length);
}

TileVariant Kernel::compileForTiles(const std::string &machine,
                                    bool checking) const {
  return compileTileVariant(impl->source, impl->getOptions(machine), checking);
}

void Kernel::launch(Stream &stream, const Call &call) const {
  auto [variant, bound] = impl->prepare(stream, call);
  variant.launch(stream, bound);
}

PartialState Kernel::reducePiece(Stream &stream, const Call &call,
                                 Piece piece) const {
  auto [variant, bound] = impl->prepare(stream, call);
  return variant.reducePiece(stream, bound, piece);
}

PartialState Kernel::merge(Stream &stream, const Call &call, PartialState lower,
                           const PartialState &upper) const {
  auto [variant, bound] = impl->prepare(stream, call);
  return variant.merge(stream, bound, std::move(lower), upper);
}

void Kernel::finish(Stream &stream, const Call &call,
                    const PartialState &row) const {
  auto [variant, bound] = impl->prepare(stream, call);
  variant.finish(stream, bound, row);
}
