#include "runtime/bind/Operands.h"

#include "runtime/Numbers.h"
#include "tally/Error.h"

#include <algorithm>

namespace tally::binding {

std::string toString(const Shape &shape) {
  std::string text;
  for (uint64_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

std::string Operands::describe(Slot slot) const {
  if (slot.operand == size())
    return "the array of offsets";
  std::string name = (isResult(slot.operand) ? "result '" : "argument '") +
                     entries[slot.operand].parameter->name + "'";
  if (slot.member == Slot::noMember)
    return name;
  return "member " + std::to_string(slot.member) + " of " + name;
}

void Operands::fail(const std::string &cause) const {
  throw Error(signature->name + ": " + cause);
}

void Operands::fail(Slot slot, const std::string &cause) const {
  fail(describe(slot) + " " + cause);
}

void Operands::checkCount(const char *noun, size_t passed,
                          size_t declared) const {
  if (passed > declared)
    fail("has " + std::to_string(declared) + " " + noun +
         (declared == 1 ? "" : "s") + ", but the call has " +
         std::to_string(passed));
}

void Operands::checkType(Slot slot, DType passed) const {
  DType declared = entries[slot.operand].parameter->dtype;
  if (passed != declared)
    fail(slot, "must have type " + std::string(nameOf(declared)) + ", not " +
                   std::string(isKnown(passed) ? nameOf(passed) : "unknown"));
}

void Operands::reset(const Signature &signature, const Call &call) {
  this->signature = &signature;
  checkCount("argument", call.arguments.size(), signature.arguments.size());
  checkCount("result", call.results.size(), signature.results.size());
  entries.clear();
  passedTensors.clear();
  regions.clear();

  auto add = [&](const std::vector<Parameter> &parameters,
                 const std::vector<Operand> &operands) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Parameter &parameter = parameters[i];
      const Operand *passed = i < operands.size() ? &operands[i] : nullptr;
      unsigned operand = size();
      Entry &entry = entries.emplace_back();
      entry = {&parameter, std::get_if<View>(passed), std::get_if<List>(passed),
               std::get_if<Scalar>(passed),
               parameter.inPlaceOf.value_or(operand)};
      if (isResult(operand))
        entry.isWritten = entries[entry.owner].isWritten = true;

      if (entry.owner != operand && (entry.view || entry.list || entry.scalar))
        fail({operand}, "must be omitted: it is written in place over " +
                            describe({entry.owner}));
      if (parameter.isTensor && (entry.view || entry.list))
        passedTensors.push_back(operand);
    }
  };
  add(signature.arguments, call.arguments);
  add(signature.results, call.results);
  for (unsigned operand : passedTensors)
    checkTensor(operand);
}

void Operands::checkTensor(unsigned operand) const {
  const List *list = entries[operand].list;
  const List *first = entries[passedTensors[0]].list;
  if (!list != !first)
    fail({operand}, std::string(list ? "is a list, but " : "is no list, but ") +
                        describe({passedTensors[0]}) +
                        (list ? " is not" : " is"));
  if (list && list->size() != first->size())
    fail({operand}, "is a list of " + std::to_string(list->size()) + ", but " +
                        describe({passedTensors[0]}) + " is a list of " +
                        std::to_string(first->size()));
}

void Operands::check(const Device &device, BindOptions options,
                     BoundCall &bound) {
  this->device = &device;
  this->options = options;
  trustsAddresses = false;
  fetchedViews.resize(signature->results.size());

  for (unsigned operand = 0; operand < size(); ++operand) {
    const Entry &entry = entries[operand];
    if (entry.scalar && isResult(operand))
      fail({operand}, "must be a view of memory, not a value");
    if (!isTensor(operand)) {
      checkScalar(operand, bound);
    } else if (entry.view) {
      checkType({operand}, entry.view->dtype);
      admit({operand}, *entry.view);
    } else if (entry.scalar) {
      fail({operand}, "must be a tensor, not a scalar");
    } else if (!entry.list && entry.owner == operand) {
      fail({operand}, "is missing");
    }
  }
}

void Operands::checkScalar(unsigned operand, BoundCall &bound) {
  Entry &entry = entries[operand];
  DType dtype = entry.parameter->dtype;
  if (entry.list)
    fail({operand}, "must be a scalar, not a list");

  if (entry.view) {
    DType stored = entry.view->dtype;
    if (dtype == DType::Bool && stored == DType::F32)
      bound.form.floatFlags.push_back(operand);
    else if (dtype != DType::Bool || stored != DType::U8)
      checkType({operand}, stored);
  } else if (!isResult(operand)) {
    bound.argumentBits[operand] = bitsOf(operand);
  } else if (options.fetched || options.isSample) {
    size_t result = operand - signature->arguments.size();
    View &view = fetchedViews[result];
    view.device = device;
    view.data = options.fetched ? options.fetched + result : nullptr;
    view.dtype = dtype;
    entry.view = &view;
    entry.isFetched = true;
  } else {
    fail({operand}, "is missing");
  }
}

uint64_t Operands::bitsOf(unsigned operand) const {
  const Entry &entry = entries[operand];
  const Parameter &parameter = *entry.parameter;
  std::optional<uint64_t> passed = parameter.defaultBits;
  if (entry.scalar) {
    std::optional<Scalar> fitted = fit(*entry.scalar, parameter.dtype);
    if (!fitted)
      fail(explainMisfit(*entry.scalar, parameter.dtype) + ", the type of " +
           describe({operand}));
    passed = fitted->bits;
  }
  if (!passed)
    fail({operand}, "is missing, and has no default");

  Scalar value{parameter.dtype, *passed};
  value.bits = canonicalBits(value);
  if (parameter.isNonNegative && isNegativeOrNaN(value))
    fail({operand}, "must not be negative or NaN");
  return value.bits;
}

void Operands::checkMemory(Slot slot, const View &view) {
  if (!view.data)
    fail(slot, "has elements, but a null address");
  if (view.device || trustsAddresses)
    return;
  std::optional<std::string> memory =
      DeviceImpl::of(*device).describeForeignMemory(view.data);
  if (!memory)
    return;
  trustsAddresses = options.stream && options.stream->isCapturing();
  if (!trustsAddresses)
    fail(slot, "is in " + *memory + ", which the stream's device (" +
                   device->description() + ") cannot use");
}

uint64_t Operands::admit(Slot slot, const View &view) {
  if (!isKnown(view.dtype))
    fail(slot, "has an unknown type");
  if (!view.strides.empty() && view.strides.size() != view.shape.size())
    fail(slot, "has shape " + toString(view.shape) + ", but " +
                   std::to_string(view.strides.size()) + " strides");
  if (view.device && view.device != device)
    fail(slot, "is on another device (" + view.device->description() +
                   ") than the stream's (" + device->description() + ")");
  if (view.isReadOnly && isWritten(slot.operand))
    fail(slot, "is read-only, but the kernel writes it");
  std::optional<uint64_t> count = countElements(view.shape);
  if (count && (*count == 0 || isUnused(slot.operand)))
    return *count;

  // The bytes that lie below the view's address, and from there on.
  int64_t below = 0, above = bytesOf(view.dtype);
  bool overflows = !count;
  if (view.strides.empty())
    overflows |= __builtin_mul_overflow(above, count.value_or(0), &above);
  for (size_t axis = 0; axis < view.strides.size(); ++axis) {
    int64_t reach = 0, &side = view.strides[axis] < 0 ? below : above;
    overflows |= __builtin_mul_overflow(magnitude(view.strides[axis]),
                                        view.shape[axis] - 1, &reach);
    overflows |= __builtin_add_overflow(side, reach, &side);
  }
  if (!overflows && options.isSample)
    return count.value_or(0);

  uint64_t address = addressOf(view);
  Region region{.view = &view, .slot = slot};
  if (overflows || below > INT64_MAX - above ||
      (view.data && __builtin_sub_overflow(address, below, &region.begin)) ||
      __builtin_add_overflow(address, above, &region.end))
    fail(slot, "has shape " + toString(view.shape) + ", which " +
                   (view.strides.empty() ? "" : "with its strides ") +
                   "is too large for a 64-bit address space");
  checkMemory(slot, view);
  regions.push_back(region);
  return count.value_or(0);
}

} // namespace tally::binding
