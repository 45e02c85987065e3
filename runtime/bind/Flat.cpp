#include "runtime/bind/Flat.h"

#include "runtime/bind/Layout.h"

#include <algorithm>
#include <array>

namespace tally::binding {
namespace {

class FlatBinder {
public:
  FlatBinder(BoundCall &bound, const Device &device)
      : bound(bound), device(DeviceImpl::of(device)) {}

  bool bindArguments(const Signature &signature, const Call &call) {
    for (size_t i = 0; i < signature.arguments.size(); ++i) {
      const Parameter &parameter = signature.arguments[i];
      const Operand &operand = operandAt(call.arguments, i);
      if (const auto *view = std::get_if<View>(&operand)) {
        if (!admit(parameter, *view, places[i]))
          return false;
        bound.argumentAddresses[i] = places[i].begin;
        continue;
      }
      places[i] = {};
      const auto *scalar = std::get_if<Scalar>(&operand);
      if (parameter.isTensor || parameter.isNonNegative ||
          (scalar ? scalar->dtype != parameter.dtype
                  : !isOmitted(operand) || !parameter.defaultBits))
        return false;
      bound.argumentBits[i] = canonicalBits(
          scalar ? *scalar
                 : Scalar{parameter.dtype, parameter.defaultBits.value_or(0)});
    }
    return true;
  }

  bool bindResults(const Signature &signature, const Call &call,
                   uint64_t *fetched) {
    size_t arguments = signature.arguments.size();
    for (size_t i = 0; i < signature.results.size(); ++i) {
      const Parameter &parameter = signature.results[i];
      const Operand &operand = operandAt(call.results, i);
      const auto *view = std::get_if<View>(&operand);
      Place &place = places[arguments + i];
      if (parameter.inPlaceOf && isOmitted(operand)) {
        place = places[*parameter.inPlaceOf];
      } else if (fetched && !parameter.isTensor && isOmitted(operand)) {
        auto address = reinterpret_cast<uintptr_t>(fetched + i);
        place = {address, address + sizeof(*fetched), false, false};
      } else if (parameter.inPlaceOf || !view ||
                 !admit(parameter, *view, place)) {
        return false;
      }
      if (place.isReadOnly)
        return false;
      for (size_t j = 0; j < arguments + i; ++j)
        if (place.meets(places[j]) && (j >= arguments || place != places[j]))
          return false;
      bound.resultAddresses[i] = place.begin;
    }
    return true;
  }

  static constexpr size_t mostOperands = 32;

private:
  struct Place {
    uint64_t begin, end;
    bool isTensor, isReadOnly;

    bool meets(const Place &other) const {
      return begin < other.end && other.begin < end;
    }
    bool operator==(const Place &) const = default;
  };

  static const Operand &operandAt(const std::vector<Operand> &operands,
                                  size_t i) {
    static const Operand omitted;
    return i < operands.size() ? operands[i] : omitted;
  }
  static bool isOmitted(const Operand &operand) {
    return std::holds_alternative<Omitted>(operand);
  }

  bool admit(const Parameter &parameter, const View &view, Place &place) {
    if (view.dtype != parameter.dtype || parameter.isUnread || !view.data ||
        (!view.strides.empty() &&
         (view.strides.size() != view.shape.size() || !isDense(view))))
      return false;
    uint64_t count = countElements(view.shape).value_or(0);
    if (parameter.isTensor && !shape) {
      shape = &view.shape;
      bound.count = count;
    } else if (parameter.isTensor ? view.shape != *shape : count != 1) {
      return false;
    }

    // Below this, no size or address can overflow.
    constexpr uint64_t limit = uint64_t{1} << 58;
    uint64_t address = addressOf(view);
    unsigned bytes = bytesOf(view.dtype);
    if (count == 0 || (count | address) >= limit ||
        (view.device ? view.device != &device
                     : device.describeForeignMemory(view.data).has_value()))
      return false;
    place = {address, address + count * bytes, parameter.isTensor,
             view.isReadOnly};
    bound.form.alignment =
        std::max(bound.form.alignment,
                 alignmentOf(address, bytes, parameter.isTensor ? address : 0));
    return true;
  }

  BoundCall &bound;
  const DeviceImpl &device;
  const Shape *shape = nullptr;
  std::array<Place, mostOperands> places;
};

} // namespace

bool bindFlat(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, uint64_t *fetched) {
  size_t arguments = signature.arguments.size();
  size_t results = signature.results.size();
  if (!std::holds_alternative<Whole>(call.rows) ||
      call.arguments.size() > arguments || call.results.size() > results ||
      arguments + results > FlatBinder::mostOperands)
    return false;
  FlatBinder binder(bound, device);
  return binder.bindArguments(signature, call) &&
         binder.bindResults(signature, call, fetched);
}

} // namespace tally::binding
