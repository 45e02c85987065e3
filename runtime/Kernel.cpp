#include "runtime/InsertOnlyList.h"
#include "runtime/LoadedVariant.h"
#include "runtime/PerThread.h"
#include "runtime/Pieces.h"
#include "runtime/ProcessLocal.h"
#include "runtime/VariantSource.h"
#include "tally/Error.h"

#include <cstring>
#include <mutex>

namespace tally {

/// A source of variants, and those that it has given so far.
class KernelImpl {
public:
  explicit KernelImpl(std::unique_ptr<const VariantSource> source)
      : source(std::move(source)), signature(this->source->signature()) {}

  static Kernel wrap(std::shared_ptr<KernelImpl> impl) {
    return Kernel(std::move(impl));
  }
  static KernelImpl &of(const Kernel &kernel) { return *kernel.impl; }

  /// The result lasts until this thread binds another call.
  BoundCall &bind(Stream &stream, const Call &call,
                  BindOptions options = {}) const {
    auto &bound = perThread<BoundCall>();
    try {
      bindInto(bound, signature, call, stream.device(), options);
    } catch (const Error &) {
      // The driver takes memory that a capture allocated for the host's.
      if (!StreamImpl::of(stream).isCapturing())
        throw;
      options.trustsAddresses = true;
      bindInto(bound, signature, call, stream.device(), options);
    }
    return bound;
  }

  /// Finds the code for a call. Only the first call of its kind takes a lock.
  const LoadedVariant &variantFor(Stream &stream, const BoundCall &call);

  const std::unique_ptr<const VariantSource> source;
  const Signature &signature;

private:
  struct Entry {
    /// Kept alive, so that no other device gets its address.
    std::shared_ptr<Device> device;
    VariantKey key;
    /// Held while the variant is loaded.
    ProcessLocal<std::mutex> mutex = {};
    std::unique_ptr<LoadedVariant> variant = nullptr;
    std::atomic<bool> isLoaded = false;
  };

  InsertOnlyList<Entry> entries;
};

/// The result lasts until this thread asks for another.
static const VariantKey &keyOf(const Device &device, const BoundCall &call) {
  auto &key = perThread<VariantKey>();
  key.form = call.form;
  unsigned rowRank = call.form.rowRank;
  key.sizes = classifySizes(call.form, call.rows, call.count,
                            rowRank == 0 ? 1 : call.extents[rowRank - 1]);
  DeviceImpl::of(device).generalize(key);
  return key;
}

const LoadedVariant &KernelImpl::variantFor(Stream &stream,
                                            const BoundCall &call) {
  Device &device = stream.device();
  const VariantKey &key = keyOf(device, call);
  Entry &entry = entries.findOrAdd(
      [&](const Entry &entry) {
        return entry.device.get() == &device && entry.key == key;
      },
      [&] { return Entry{device.shared_from_this(), key}; });

  if (!entry.isLoaded) {
    std::lock_guard lock(entry.mutex.get());
    if (!entry.isLoaded) {
      entry.variant = std::make_unique<LoadedVariant>(
          entry.device, signature, source->load(device, entry.key, call));
      entry.isLoaded = true;
    }
  }
  return *entry.variant;
}

/// A list with no members still has its results.
static bool hasWork(const BoundCall &call) {
  return call.rows != 0 || call.form.kind == RowKind::List;
}

Kernel makeKernel(std::unique_ptr<const VariantSource> source) {
  return KernelImpl::wrap(std::make_shared<KernelImpl>(std::move(source)));
}

const VariantSource &sourceOf(const Kernel &kernel) {
  return *KernelImpl::of(kernel).source;
}

Kernel::Kernel(std::shared_ptr<KernelImpl> impl) : impl(std::move(impl)) {}

const Signature &Kernel::signature() const { return impl->signature; }

const std::string &Kernel::source() const { return impl->source->text(); }

void Kernel::launch(Stream &stream, const Call &call) const {
  const BoundCall &bound = impl->bind(stream, call);
  if (hasWork(bound))
    impl->variantFor(stream, bound).launch(stream, bound);
}

std::vector<Scalar> Kernel::fetch(Stream &stream, const Call &call) const {
  const std::vector<Parameter> &results = signature().results;
  size_t bytes = results.size() * sizeof(uint64_t);
  Buffer memory = StreamImpl::of(stream).borrowHostMemory(bytes);
  auto *words = reinterpret_cast<uint64_t *>(memory.get());
  std::memset(words, 0, bytes);

  const BoundCall &bound = impl->bind(stream, call, {.fetched = words});
  if (hasWork(bound))
    impl->variantFor(stream, bound).launch(stream, bound);
  stream.synchronize();

  std::vector<Scalar> values;
  for (size_t i = 0; i < results.size(); ++i)
    if (bound.resultAddresses[i] == reinterpret_cast<uintptr_t>(words + i))
      values.push_back({results[i].dtype, words[i]});
  return values;
}

void Kernel::preload(Stream &stream, const Call &call) const {
  BoundCall &bound = impl->bind(stream, call, {.isSample = true});
  if (!hasWork(bound))
    return;
  // A weaker alignment may let more scalars go across, so it is bound anew.
  for (Alignment alignment :
       {Alignment::Vector, Alignment::Element, Alignment::Byte})
    if (alignment >= bound.form.alignment) {
      impl->bind(stream, call, {.isSample = true, .alignment = alignment});
      impl->variantFor(stream, bound).reserve(stream, bound);
    }
}

std::string Kernel::emit(const std::string &target, Format format) const {
  BoundCall flat;
  flat.argumentAddresses.resize(signature().arguments.size());
  flat.argumentBits.resize(signature().arguments.size());
  flat.resultAddresses.resize(signature().results.size());
  return impl->source->emit(target, {}, flat, format);
}

std::string Kernel::emit(Stream &stream, const Call &call,
                         Format format) const {
  const BoundCall &bound = impl->bind(stream, call, {.isSample = true});
  const Device &device = stream.device();
  return impl->source->emit(device.target(), keyOf(device, bound), bound,
                            format);
}

Cost Kernel::costOf(Stream &stream, const Call &call) const {
  const BoundCall &bound = impl->bind(stream, call, {.isSample = true});
  return hasWork(bound) ? impl->variantFor(stream, bound).costOf(bound)
                        : Cost();
}

static std::pair<const LoadedVariant &, const BoundCall &>
preparePiece(const Kernel &kernel, Stream &stream, const Call &call) {
  KernelImpl &impl = KernelImpl::of(kernel);
  const BoundCall &bound = impl.bind(stream, call);
  if (!bound.form.isFlat() || bound.rows != 1)
    throw Error(impl.signature.name +
                ": cannot run piece by piece, which needs a call on one row "
                "whose tensors are dense");
  return {impl.variantFor(stream, bound), bound};
}

PartialState reducePiece(const Kernel &kernel, Stream &stream, const Call &call,
                         Piece piece) {
  auto [variant, bound] = preparePiece(kernel, stream, call);
  return variant.reducePiece(stream, bound, piece);
}

PartialState mergePieces(const Kernel &kernel, Stream &stream, const Call &call,
                         PartialState lower, const PartialState &upper) {
  auto [variant, bound] = preparePiece(kernel, stream, call);
  return variant.merge(stream, bound, std::move(lower), upper);
}

void finishPieces(const Kernel &kernel, Stream &stream, const Call &call,
                  const PartialState &row) {
  auto [variant, bound] = preparePiece(kernel, stream, call);
  variant.finish(stream, bound, row);
}

} // namespace tally
