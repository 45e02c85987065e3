// The steps of an Invocation that check a call and queue it.

#include "python/src/Invocation.h"
#include "python/src/GilRelease.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

namespace tally::python {

Invocation::Invocation(std::string_view kernelName, Memory &spare)
    : kernelName(kernelName), spare(spare), memory(std::move(spare)) {}

Invocation::~Invocation() {
  memory.arguments.clear();
  memory.results.clear();
  spare = std::move(memory);
}

void Invocation::fail(const std::string &cause) const {
  throw Error(std::string(kernelName) + ": " + cause);
}

std::string Invocation::nameOf(const Value &value,
                               std::optional<size_t> member) const {
  std::string name =
      (value.role == Value::Role::Result ? "result '" : "argument '") +
      std::string(value.name) + "'";
  return member ? "member " + std::to_string(*member) + " of " + name : name;
}

template <typename Visit>
void Invocation::forEachArray(Visit visit) {
  for (auto *values : {&memory.arguments, &memory.results, &others})
    for (Value &value : *values)
      if (value.place.library)
        visit(value);
}

const Parameter *Invocation::argumentOf(const Value &value) const {
  if (value.role != Value::Role::Argument)
    return nullptr;
  return &kernel->signature().arguments[&value - memory.arguments.data()];
}

bool Invocation::isScalarOnHost(const Value &value) const {
  const Parameter *argument = argumentOf(value);
  if (!argument || argument->isTensor || value.place.device != host ||
      value.place.library->hasNoAddresses)
    return false;
  const auto *view = std::get_if<View>(&operandOf(value));
  return view && view->shape.empty();
}

void Invocation::passByValue(Value &value) {
  Operand &operand = memory.call.arguments[&value - memory.arguments.data()];
  const View &view = std::get<View>(operand);
  Scalar scalar = {view.dtype};
  if (!view.data)
    fail(nameOf(value) + " has an element, but a null address");
  std::memcpy(&scalar.bits, view.data, bytesOf(view.dtype));
  operand = scalar;
}

void Invocation::settlePlace() {
  // A scalar on the host can go anywhere, and a DLPack array to any stream.
  auto weigh = [&](const Value &value) {
    return isScalarOnHost(value) ? 1 : value.place.library->isGuest ? 2 : 3;
  };
  const Value *leader = nullptr;
  forEachArray([&](const Value &value) {
    if (!leader || weigh(value) > weigh(*leader))
      leader = &value;
  });
  place = leader ? leader->place : Place{&numPy()};

  forEachArray([&](Value &value) {
    bool fits = value.place.device == place.device &&
                (value.place == place || value.place.library->isGuest);
    // Like a number, NumPy's scalar takes its argument's type. But a flag in
    // memory may be a float.
    if (isScalarOnHost(value) &&
        (!fits || (value.place.library == &numPy() &&
                   argumentOf(value)->dtype != DType::Bool)))
      passByValue(value);
    else if (!fits)
      fail(nameOf(value) + " is " + describe(value.place) + ", but " +
           nameOf(*leader) + " is " + describe(place));
  });
}

void Invocation::checkAutograd() {
  const std::vector<Parameter> &results = kernel->signature().results;
  auto floatResult = std::ranges::find_if(results, isFloat, &Parameter::dtype);
  forEachArray([&](const Value &value) {
    const Parameter *argument = argumentOf(value);
    bool feedsFloat =
        floatResult != results.end() && argument && !argument->isUnread;
    if (!value.isWritten && !feedsFloat)
      return;
    std::optional<size_t> found =
        value.place.library->findDifferentiated(value.arrays());
    if (!found)
      return;
    fail(nameOf(value, value.members ? found : std::nullopt) +
         " requires grad, " +
         (value.isWritten ? "so it cannot be written in place"
                          : "but Tally has no derivative for result '" +
                                floatResult->name + "'") +
         "; use torch.no_grad() or detach()");
  });
}

Stream &Invocation::prepareStream(std::optional<void *> handle) {
  checkAutograd();
  Stream &stream =
      handle ? deviceAt(place.device).stream(*handle) : currentStream(place);
  forEachArray([&](const Value &value) {
    if (value.place.device != host)
      value.place.library->orderBefore(value.arrays(), stream);
  });
  return stream;
}

Stream &Invocation::prepare(std::optional<void *> stream) {
  settlePlace();
  if (place.library->hasNoAddresses)
    fail(std::string("cannot do this with ") + place.library->noun);
  return prepareStream(stream);
}

Stream &Invocation::prepareSample() {
  settlePlace();
  shapeResults();
  return currentStream(place);
}

void Invocation::launch(std::optional<void *> handle) {
  settlePlace();
  if (place.library->hasNoAddresses)
    return launchThroughXla();
  Stream &stream = prepareStream(handle);
  allocateResults();
  {
    GilRelease release;
    kernel->launch(stream, memory.call);
  }
  markWritten();
}

void Invocation::launchThroughXla() {
  for (auto *values : {&memory.arguments, &memory.results})
    for (const Value &value : *values)
      if (value.isWritten && value.object)
        fail(nameOf(value) + " would be written, but JAX's arrays are " +
             "immutable");
  shapeResults();
  {
    // XLA may run the call later, so compile it and find its errors now.
    Stream &stream = currentStream(place);
    GilRelease release;
    kernel->costOf(stream, memory.call);
  }

  nb::list arguments, shapes;
  for (const Value &value : memory.arguments)
    arguments.append(value.object);
  for (const Operand &result : memory.call.results) {
    if (const auto *view = std::get_if<View>(&result)) {
      shapes.append(toTuple(view->shape));
      continue;
    }
    nb::list members;
    for (const View &member : std::get<List>(result))
      members.append(toTuple(member.shape));
    shapes.append(members);
  }
  nb::object axes = nb::none();
  if (const auto *rows = std::get_if<Axes>(&memory.call.rows))
    axes = nb::tuple(nb::cast(rows->axes));

  nb::object results =
      nb::module_::import_("tally._jax")
          .attr("launch")(Kernel(*kernel), arguments, shapes, axes,
                          rowOptions.offsets ? rowOptions.offsets : nb::none(),
                          rowOptions.each);
  for (size_t i = 0; i < memory.results.size(); ++i)
    memory.results[i].object = results[i];
}

void Invocation::markWritten() {
  forEachArray([](const Value &value) {
    if (value.isWritten)
      value.place.library->markWritten(value.members ? value.members
                                                     : value.object);
  });
}

} // namespace tally::python
