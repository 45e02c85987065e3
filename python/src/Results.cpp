// The steps of an Invocation that shape, allocate and return its results.

#include "python/src/Invocation.h"

#include <algorithm>

namespace tally::python {

static bool isReturned(const Parameter &result) { return !result.inPlaceOf; }

bool Invocation::isUnplaced(size_t result) const {
  return !memory.results[result].object &&
         isReturned(kernel->signature().results[result]);
}

size_t Invocation::countReturned() const {
  return std::ranges::count_if(kernel->signature().results, isReturned);
}

const List *Invocation::findList() const {
  for (const Operand &argument : memory.call.arguments)
    if (const auto *list = std::get_if<List>(&argument))
      return list;
  return nullptr;
}

std::vector<uint64_t> Invocation::keptDimensions(size_t result) const {
  if (findList())
    fail("keepdims does not go with a list");
  // This checks the axes too.
  std::vector<uint64_t> rows = kernel->resultShape(memory.call, result);
  size_t rank = 0;
  for (const Value &value : memory.arguments)
    if (const auto *view = std::get_if<View>(&operandOf(value));
        view && argumentOf(value)->isTensor)
      rank = std::max(rank, view->shape.size());

  std::vector<uint64_t> shape(rank, 1);
  if (const auto *axes = std::get_if<Axes>(&memory.call.rows))
    for (size_t axis = 0, next = 0; axis < rank; ++axis)
      if (std::ranges::none_of(axes->axes, [&](int64_t reduced) {
            return (reduced + rank) % rank == axis;
          }))
        shape[axis] = rows[next++];
  return shape;
}

List Invocation::shapeMembers(size_t result, size_t count) const {
  Call one;
  List members(count);
  for (size_t i = 0; i < count; ++i) {
    one.arguments.clear();
    for (const Value &value : memory.arguments) {
      const auto *list = std::get_if<List>(&operandOf(value));
      if (list && list->size() != count)
        fail(nameOf(value) + " is a list of " + std::to_string(list->size()) +
             ", but an earlier one has " + std::to_string(count) + " members");
      one.arguments.push_back(list ? (*list)[i] : operandOf(value));
    }
    members[i].dtype = kernel->signature().results[result].dtype;
    members[i].shape = kernel->resultShape(one, result);
  }
  return members;
}

Operand &Invocation::shapeResult(size_t position) {
  const Signature &signature = kernel->signature();
  const Parameter &result = signature.results[position];
  Operand &operand = memory.call.results[position];
  if (const List *list = result.isTensor ? findList() : nullptr)
    return operand = shapeMembers(position, list->size());

  std::vector<uint64_t> shape;
  if (!result.isTensor && rowOptions.keepDims && !signature.space)
    shape = keptDimensions(position);
  else if (result.isTensor || signature.space ||
           !std::holds_alternative<Whole>(memory.call.rows))
    shape = kernel->resultShape(memory.call, position);
  return operand = View{.dtype = result.dtype, .shape = std::move(shape)};
}

void Invocation::shapeResults() {
  for (size_t i = 0; i < memory.results.size(); ++i)
    if (isUnplaced(i))
      shapeResult(i);
}

nb::object Invocation::allocate(View &view) {
  view.device = &deviceAt(place.device);
  return place.library->allocate(place.device, view);
}

View *Invocation::findUnplacedScalar(size_t position) {
  auto *view = std::get_if<View>(&memory.call.results[position]);
  return view && view->shape.empty() && !memory.results[position].object
             ? view
             : nullptr;
}

/// A few allocations take as long as a launch. So the results of rank 0 that
/// have this one's type get a vector between them.
void Invocation::allocateScalarsTogether(size_t first) {
  const View *leader = findUnplacedScalar(first);
  if (!leader)
    return;
  auto forEachAlike = [&](auto visit) {
    for (size_t i = first; i < memory.results.size(); ++i)
      if (View *view = findUnplacedScalar(i);
          view && view->dtype == leader->dtype)
        visit(memory.results[i], *view);
  };
  uint64_t count = 0;
  forEachAlike([&](Value &, View &) { ++count; });
  if (count == 1)
    return;

  View all = {.dtype = leader->dtype, .shape = {count}};
  nb::object vector = allocate(all);
  size_t index = 0;
  forEachAlike([&](Value &value, View &view) {
    view.device = all.device;
    view.data = static_cast<std::byte *>(all.data) + index * bytesOf(all.dtype);
    value.object = place.library->pick(vector, index++);
    value.isNew = true;
  });
}

void Invocation::allocateResults() {
  shapeResults();
  for (size_t i = 0; i < memory.results.size(); ++i) {
    if (place.library->picksScalars)
      allocateScalarsTogether(i);
    if (isUnplaced(i))
      allocateResult(i);
  }
}

void Invocation::allocateResult(size_t position) {
  Value &value = memory.results[position];
  Operand &operand = memory.call.results[position];
  try {
    if (auto *view = std::get_if<View>(&operand)) {
      value.object = allocate(*view);
      value.isNew = true;
      return;
    }
    nb::list members;
    for (View &member : std::get<List>(operand))
      members.append(allocate(member));
    value.object = std::move(members);
  } catch (const Error &error) {
    fail(nameOf(value) + " " + error.what());
  }
}

nb::object Invocation::result(size_t position) const {
  if (auto argument = kernel->signature().results[position].inPlaceOf)
    return memory.arguments[*argument].object;
  const Value &value = memory.results[position];
  if (!value.isNew)
    return value.object;
  return place.library->present(value.object,
                                std::get<View>(memory.call.results[position]));
}

nb::object Invocation::returned() const {
  const std::vector<Parameter> &results = kernel->signature().results;
  size_t count = countReturned();
  if (count == 0)
    return nb::none();
  if (count == 1)
    return result(std::ranges::find_if(results, isReturned) - results.begin());
  nb::list several;
  for (size_t i = 0; i < results.size(); ++i)
    if (isReturned(results[i]))
      several.append(result(i));
  return nb::tuple(several);
}

} // namespace tally::python
