#include "runtime/bind/Flat.h"

#include "runtime/Numbers.h"
#include "runtime/bind/Layout.h"

#include <algorithm>

namespace tally::binding {
namespace {

using Plain = detail::PlainOperand;

/// Takes the operands one by one: the arguments, then the results.
class FlatBinder {
public:
  FlatBinder(BoundCall &bound, const Signature &signature, const Device &device,
             uint64_t *fetched)
      : bound(bound), signature(signature), device(DeviceImpl::of(device)),
        fetched(fetched) {}

  /// `argumentAt` and `resultAt` give a pointer to an operand, or null.
  [[gnu::always_inline]] bool bind(auto argumentAt, auto resultAt) {
    reset(bound, signature, Alignment::Vector);
    for (const Parameter &parameter : signature.arguments) {
      if (!bindArgument(parameter, argumentAt(arguments)))
        return false;
      ++arguments;
    }
    size_t result = 0;
    for (const Parameter &parameter : signature.results) {
      if (!bindResult(parameter, result, resultAt(result)))
        return false;
      ++result;
    }
    bound.count = count;
    bound.form.alignment = alignment;
    return true;
  }

private:
  struct Place {
    uint64_t begin, end;
    bool isTensor, isReadOnly;

    bool meets(const Place &other) const {
      return begin < other.end && other.begin < end;
    }
    bool operator==(const Place &) const = default;
  };

  static bool isOmitted(const Operand *operand) {
    return !operand || std::holds_alternative<Omitted>(*operand);
  }
  static bool isOmitted(const Plain *operand) {
    return !operand || operand->kind == Plain::Kind::Omitted;
  }
  static std::optional<Scalar> numberOf(const Operand &operand) {
    const auto *number = std::get_if<Scalar>(&operand);
    return number ? std::optional(*number) : std::nullopt;
  }
  static std::optional<Scalar> numberOf(const Plain &operand) {
    if (operand.kind != Plain::Kind::Number)
      return std::nullopt;
    return Scalar{operand.dtype, operand.word};
  }

  [[gnu::always_inline]] bool bindArgument(const Parameter &parameter,
                                           const auto *operand) {
    Place &place = places[arguments];
    std::optional<Scalar> number;
    if (isOmitted(operand)) {
      if (!parameter.defaultBits)
        return false;
      number = {parameter.dtype, *parameter.defaultBits};
    } else if (number = numberOf(*operand); !number) {
      if (!admit(parameter, *operand, place))
        return false;
      bound.argumentAddresses[arguments] = place.begin;
      bound.argumentBits[arguments] = 0;
      return true;
    } else if (number->dtype != parameter.dtype) {
      number = fit(*number, parameter.dtype);
    }
    if (!number || parameter.isTensor)
      return false;
    number->bits = canonicalBits(*number);
    place = {};
    bound.argumentAddresses[arguments] = 0;
    bound.argumentBits[arguments] = number->bits;
    return !parameter.isNonNegative || !isNegativeOrNaN(*number);
  }

  [[gnu::always_inline]] bool bindResult(const Parameter &parameter,
                                         size_t result, const auto *operand) {
    Place &place = places[arguments + result];
    if (!isOmitted(operand)) {
      if (parameter.inPlaceOf || !admit(parameter, *operand, place))
        return false;
    } else if (parameter.inPlaceOf) {
      place = places[*parameter.inPlaceOf];
    } else if (fetched && !parameter.isTensor) {
      auto address = reinterpret_cast<uintptr_t>(fetched + result);
      place = {address, address + sizeof(*fetched), false, false};
    } else {
      return false;
    }
    for (size_t i = 0; i < arguments + result; ++i)
      if (place.meets(places[i]) && (i >= arguments || place != places[i]))
        return false;
    bound.resultAddresses[result] = place.begin;
    return !place.isReadOnly;
  }

  [[gnu::always_inline]] bool admit(const Parameter &parameter,
                                    const Operand &operand, Place &place) {
    const auto *view = std::get_if<View>(&operand);
    if (!view || view->dtype != parameter.dtype ||
        (view->device && view->device != &device))
      return false;
    if (parameter.isTensor) {
      if (shape && view->shape != *shape)
        return false;
      shape = &view->shape;
    }
    return admit(parameter, addressOf(*view), countIfDense(*view),
                 view->isReadOnly, view->device != nullptr, place);
  }

  [[gnu::always_inline]] bool admit(const Parameter &parameter,
                                    const Plain &operand, Place &place) {
    bool isMemory =
        operand.kind == Plain::Kind::DenseArray ||
        (operand.kind == Plain::Kind::Element && !parameter.isTensor);
    return isMemory && operand.dtype == parameter.dtype &&
           admit(parameter, operand.word, operand.count, operand.isReadOnly,
                 /*namesDevice=*/false, place);
  }

  [[gnu::always_inline]] bool admit(const Parameter &parameter,
                                    uint64_t address, uint64_t elements,
                                    bool isReadOnly, bool namesDevice,
                                    Place &place) {
    if (parameter.isTensor && count == 0)
      count = elements;
    if (elements == 0 || elements != (parameter.isTensor ? count : 1) ||
        address == 0 || (elements | address) >= plainLimit ||
        parameter.isUnread ||
        (!namesDevice &&
         device.describeForeignMemory(reinterpret_cast<void *>(address))))
      return false;
    unsigned bytes = bytesOf(parameter.dtype);
    place = {address, address + elements * bytes, parameter.isTensor,
             isReadOnly};
    alignment =
        std::max(alignment,
                 alignmentOf(address, bytes, parameter.isTensor ? address : 0));
    return true;
  }

  BoundCall &bound;
  const Signature &signature;
  const DeviceImpl &device;
  uint64_t *fetched;
  /// How many have been bound.
  size_t arguments = 0;
  /// Of the tensors so far.
  const Shape *shape = nullptr;
  uint64_t count = 0;
  Alignment alignment = Alignment::Vector;
  std::array<Place, PlainCall::mostOperands> places;
};

} // namespace

bool bindFlat(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, uint64_t *fetched) {
  size_t arguments = signature.arguments.size();
  size_t results = signature.results.size();
  if (!std::holds_alternative<Whole>(call.rows) ||
      call.arguments.size() > arguments || call.results.size() > results ||
      arguments + results > PlainCall::mostOperands)
    return false;
  auto among = [](std::span<const Operand> operands) {
    return
        [=](size_t i) { return i < operands.size() ? &operands[i] : nullptr; };
  };
  return FlatBinder(bound, signature, device, fetched)
      .bind(among(call.arguments), among(call.results));
}

bool bindFlat(BoundCall &bound, const Signature &signature,
              const PlainCall &call, const Device &device, uint64_t *fetched) {
  auto from = [&](size_t first) {
    return [&call, first](size_t i) { return call.operands[first + i]; };
  };
  return FlatBinder(bound, signature, device, fetched)
      .bind(from(0), from(signature.arguments.size()));
}

} // namespace tally::binding
