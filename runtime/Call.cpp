#include "runtime/Call.h"

#include "runtime/Error.h"

#include <algorithm>

namespace tally {
namespace {

/// An argument or a result, by its place in the signature.
struct Slot {
  bool isResult;
  size_t index;
};

std::string toString(const std::vector<uint64_t> &shape) {
  std::string text;
  for (uint64_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

/// Nothing if the count does not fit in 64 bits.
std::optional<uint64_t> countElements(const std::vector<uint64_t> &shape) {
  if (std::ranges::find(shape, 0) != shape.end())
    return 0;
  uint64_t count = 1;
  for (uint64_t extent : shape)
    if (__builtin_mul_overflow(count, extent, &count))
      return std::nullopt;
  return count;
}

/// Drops what lies above the value, and makes a bool 0 or 1.
uint64_t canonicalBits(Scalar scalar) {
  uint64_t bits =
      scalar.bits & (UINT64_MAX >> (64 - 8 * bytesOf(scalar.dtype)));
  return scalar.dtype == DType::Bool ? bits != 0 : bits;
}

/// Checks one call. Text is built only on the way to an error.
class Binder {
public:
  Binder(const Signature &signature, const Call &call, const Device &device)
      : signature(signature), call(call), device(device) {}

  BoundCall run() {
    size_t arguments = signature.arguments.size();
    size_t results = signature.results.size();
    checkCount("argument", call.arguments.size(), arguments);
    checkCount("result", call.results.size(), results);

    bound.argumentAddresses.resize(arguments);
    bound.argumentBits.resize(arguments);
    bound.resultAddresses.resize(results);
    for (size_t i = 0; i < arguments; ++i)
      bindArgument({false, i});
    for (size_t i = 0; i < results; ++i)
      bindResult({true, i});

    for (size_t i = 0; i < results; ++i) {
      for (size_t j = 0; j < i; ++j)
        checkOverlap({true, i}, {true, j});
      for (size_t j = 0; j < arguments; ++j)
        checkOverlap({true, i}, {false, j});
    }
    return std::move(bound);
  }

private:
  const Parameter &parameterOf(Slot slot) const {
    return (slot.isResult ? signature.results
                          : signature.arguments)[slot.index];
  }

  /// The operand, if it was passed as a `Kind`.
  template <typename Kind>
  const Kind *passedAs(Slot slot) const {
    const auto &operands = slot.isResult ? call.results : call.arguments;
    return slot.index < operands.size()
               ? std::get_if<Kind>(&operands[slot.index])
               : nullptr;
  }

  uint64_t addressOf(Slot slot) const {
    return (slot.isResult ? bound.resultAddresses
                          : bound.argumentAddresses)[slot.index];
  }

  /// The bytes of memory that a bound operand covers.
  uint64_t sizeOf(Slot slot) const {
    const Parameter &parameter = parameterOf(slot);
    if (addressOf(slot) == 0)
      return 0;
    return (parameter.isTensor ? bound.count : 1) * bytesOf(parameter.dtype);
  }

  std::string describe(Slot slot) const {
    return (slot.isResult ? "result '" : "argument '") +
           parameterOf(slot).name + "'";
  }

  [[noreturn]] void fail(Slot slot, const std::string &cause) const {
    throw Error(signature.name + ": " + describe(slot) + " " + cause);
  }

  void checkCount(const char *noun, size_t passed, size_t declared) const {
    if (passed > declared)
      throw Error(signature.name + ": has " + std::to_string(declared) + " " +
                  noun + (declared == 1 ? "" : "s") + ", but the call has " +
                  std::to_string(passed));
  }

  void checkType(Slot slot, DType passed) const {
    DType declared = parameterOf(slot).dtype;
    if (passed != declared)
      fail(slot, "must have type " + std::string(nameOf(declared)) + ", not " +
                     std::string(nameOf(passed)));
  }

  void bindArgument(Slot slot) {
    const Parameter &parameter = parameterOf(slot);
    if (const auto *view = passedAs<View>(slot)) {
      bound.argumentAddresses[slot.index] = bindView(slot, *view);
    } else if (const auto *scalar = passedAs<Scalar>(slot)) {
      if (parameter.isTensor)
        fail(slot, "must be a tensor, not a scalar");
      checkType(slot, scalar->dtype);
      bound.argumentBits[slot.index] = canonicalBits(*scalar);
    } else if (parameter.defaultBits) {
      bound.argumentBits[slot.index] =
          canonicalBits({parameter.dtype, *parameter.defaultBits});
    } else {
      fail(slot, "is missing, and has no default");
    }
  }

  void bindResult(Slot slot) {
    const auto *view = passedAs<View>(slot);
    bool byValue = passedAs<Scalar>(slot) != nullptr;
    if (std::optional<unsigned> argument = parameterOf(slot).inPlaceOf) {
      if (view || byValue)
        fail(slot, "must be omitted: it is written in place over " +
                       describe({false, *argument}));
      bound.resultAddresses[slot.index] = bound.argumentAddresses[*argument];
    } else if (view) {
      bound.resultAddresses[slot.index] = bindView(slot, *view);
    } else {
      fail(slot,
           byValue ? "must be a view of memory, not a value" : "is missing");
    }
  }

  uint64_t bindView(Slot slot, const View &view) {
    checkType(slot, view.dtype);

    auto address = reinterpret_cast<uintptr_t>(view.data);
    std::optional<uint64_t> count = countElements(view.shape);
    uint64_t bytes = 0;
    if (!count || __builtin_mul_overflow(*count, bytesOf(view.dtype), &bytes) ||
        bytes > UINT64_MAX - address)
      fail(slot, "has shape " + toString(view.shape) +
                     ", which is too large for a 64-bit address space");
    checkShape(slot, view, *count);

    if (!view.device)
      fail(slot, "names no device");
    if (view.device != &device)
      fail(slot, "is on another device (" + view.device->description() +
                     ") than the stream's (" + device.description() + ")");
    if (address == 0 && bytes != 0)
      fail(slot, "has elements, but a null address");
    return address;
  }

  void checkShape(Slot slot, const View &view, uint64_t count) {
    if (!parameterOf(slot).isTensor) {
      if (count != 1)
        fail(slot,
             "must be a scalar, not a tensor of shape " + toString(view.shape));
      return;
    }
    if (!firstTensor) {
      firstTensor = slot;
      bound.count = count;
      return;
    }
    const std::vector<uint64_t> &shape = passedAs<View>(*firstTensor)->shape;
    if (view.shape != shape)
      fail(slot, "has shape " + toString(view.shape) + ", but " +
                     describe(*firstTensor) + " has shape " + toString(shape));
  }

  void checkOverlap(Slot result, Slot other) const {
    uint64_t begin = addressOf(result), size = sizeOf(result);
    uint64_t otherBegin = addressOf(other), otherSize = sizeOf(other);
    if (std::max(begin, otherBegin) >=
        std::min(begin + size, otherBegin + otherSize))
      return;
    if (other.isResult)
      fail(result, "overlaps " + describe(other));
    if (begin != otherBegin || size != otherSize ||
        parameterOf(result).isTensor != parameterOf(other).isTensor)
      fail(result, "overlaps " + describe(other) +
                       ", but is not exactly the same elements");
  }

  const Signature &signature;
  const Call &call;
  const Device &device;
  BoundCall bound;
  std::optional<Slot> firstTensor;
};

} // namespace

BoundCall bind(const Signature &signature, const Call &call,
               const Device &device) {
  return Binder(signature, call, device).run();
}

} // namespace tally
