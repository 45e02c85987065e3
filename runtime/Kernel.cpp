#include "runtime/Fetch.h"
#include "runtime/InsertOnlyList.h"
#include "runtime/IterationSpace.h"
#include "runtime/LoadedVariant.h"
#include "runtime/PerThread.h"
#include "runtime/Pieces.h"
#include "runtime/PlainLaunch.h"
#include "runtime/ProcessLocal.h"
#include "runtime/VariantSource.h"
#include "tally/Error.h"

#include <algorithm>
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
    options.stream = &StreamImpl::of(stream);
    bindInto(bound, signature, call, stream.device(), options);
    return bound;
  }

  /// Finds the code for a call. Only the first call of its kind takes a lock.
  const LoadedVariant &variantFor(Stream &stream, const BoundCall &call) {
    // The alignment is all that tells the commonest calls apart.
    if (!call.form.isFlat() || !call.form.floatFlags.empty())
      return variantByKey(stream, call);
    FlatKey key = {&stream.device(), call.form.alignment};
    return *flatEntries
                .findOrAdd(
                    [&](const FlatEntry &entry) { return entry.key == key; },
                    [&] { return FlatEntry{key, &variantByKey(stream, call)}; })
                .variant;
  }

  void launch(Stream &stream, const BoundCall &call);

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

  using FlatKey = std::pair<const Device *, Alignment>;
  struct FlatEntry {
    FlatKey key;
    const LoadedVariant *variant;
  };

  const LoadedVariant &variantByKey(Stream &stream, const BoundCall &call);

  InsertOnlyList<Entry> entries;
  InsertOnlyList<FlatEntry> flatEntries;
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

const LoadedVariant &KernelImpl::variantByKey(Stream &stream,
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

inline void KernelImpl::launch(Stream &stream, const BoundCall &call) {
  if (hasWork(call))
    variantFor(stream, call).launch(stream, call);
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
  impl->launch(stream, impl->bind(stream, call));
}

std::vector<Scalar> Kernel::fetch(Stream &stream, const Call &call) const {
  Fetch fetch(stream, impl->signature);
  BoundCall &bound = impl->bind(stream, call, {.fetched = fetch.words()});
  bound.isAwaited = true;
  impl->launch(stream, bound);
  std::vector<Scalar> values(impl->signature.results.size());
  values.resize(fetch.wait(bound, values));
  return values;
}

bool launchPlain(const Kernel &kernel, Stream &stream,
                 const binding::PlainCall &call) {
  KernelImpl &impl = KernelImpl::of(kernel);
  auto &bound = perThread<BoundCall>();
  if (!bindFlat(bound, impl.signature, call, stream.device(), nullptr))
    return false;
  impl.launch(stream, bound);
  return true;
}

bool fetchPlain(const Kernel &kernel, Stream &stream,
                const binding::PlainCall &call, std::span<Scalar> values) {
  KernelImpl &impl = KernelImpl::of(kernel);
  Fetch fetch(stream, impl.signature);
  auto &bound = perThread<BoundCall>();
  if (!bindFlat(bound, impl.signature, call, stream.device(), fetch.words()))
    return false;
  bound.isAwaited = true;
  impl.launch(stream, bound);
  fetch.wait(bound, values);
  return true;
}

std::vector<uint64_t> Kernel::resultShape(const Call &call,
                                          size_t result) const {
  const Signature &own = impl->signature;
  if (result >= own.results.size())
    throw Error(own.name + ": there is no result " + std::to_string(result) +
                " among " + std::to_string(own.results.size()));
  auto isList = [](const Operand &operand) {
    return std::holds_alternative<List>(operand);
  };
  const Parameter &parameter = own.results[result];
  if (parameter.isTensor && std::ranges::any_of(call.arguments, isList))
    throw Error(own.name + ": result '" + parameter.name +
                "' is a list, so it needs out()");
  return own.space ? resultShapeInSpace(own, call, result)
                   : tally::resultShape(own, call, parameter.isTensor);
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
