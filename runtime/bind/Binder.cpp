#include "runtime/bind/Binder.h"

#include "runtime/bind/Overlap.h"

#include <utility>

namespace tally::binding {

void Binder::bind(BoundCall &result, const Signature &signature,
                  const Call &call, const Device &device, BindOptions options) {
  bound = &result;
  operands.reset(signature, call);
  operands.check(device, options, result);
  findShapes(call.rows);
  result.rows = countOf(rows);

  if (operands.hasLists())
    bindLists(std::holds_alternative<Each>(call.rows));
  else
    bindViews(call.rows);
  checkOverlaps(operands);
}

Shape Binder::resultShape(const Signature &signature, const Call &call,
                          bool isTensor) {
  operands.reset(signature, call);
  findShapes(call.rows);
  return isTensor ? shape : rows.extents;
}

void Binder::checkRowsSuitOperands(const Rows &kind) const {
  bool isEach = std::holds_alternative<Each>(kind);
  if (std::holds_alternative<Whole>(kind) || isEach == operands.hasLists())
    return;
  std::string cause =
      isEach ? "must be a list, for a result from each tensor"
             : "is a list, which cannot be cut by axes or by offsets";
  if (operands.tensors().empty())
    operands.fail("the call " + cause);
  operands.fail({operands.tensors()[0]}, cause);
}

void Binder::findRowAxes(const Axes &axes) {
  auto rank = static_cast<int64_t>(shape.size());
  isRowAxis.assign(rank, false);
  for (int64_t axis : axes.axes) {
    if (axis < -rank || axis >= rank)
      operands.fail("tensors of shape " + toString(shape) + " have no axis " +
                    std::to_string(axis));
    size_t position = axis < 0 ? axis + rank : axis;
    if (std::exchange(isRowAxis[position], true))
      operands.fail("axis " + std::to_string(position) + " is named twice");
  }
}

void Binder::findShapes(const Rows &kind) {
  checkRowsSuitOperands(kind);
  if (operands.hasLists())
    shape.clear();
  else
    broadcastTensors(operands, Slot::noMember, shape);

  Shape &extents = spare.extents;
  extents.clear();
  isRowAxis.clear();
  if (const auto *axes = std::get_if<Axes>(&kind)) {
    findRowAxes(*axes);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (!isRowAxis[axis])
        extents.push_back(shape[axis]);
  } else if (const auto *segments = std::get_if<Segments>(&kind)) {
    const Shape &offsets = segments->offsets.shape;
    if (offsets.size() != 1 || offsets[0] == 0)
      operands.fail(operands.offsetsSlot(),
                    "must have shape [n + 1] for n segments, not " +
                        toString(offsets));
    extents.push_back(offsets[0] - 1);
  } else if (std::holds_alternative<Each>(kind)) {
    extents.push_back(operands[operands.tensors()[0]].list->size());
  }
  rows.reset(operands.size(), extents);
}

uint64_t Binder::countOf(const Layout &layout) const {
  std::optional<uint64_t> count = countElements(layout.extents);
  if (!count || *count > INT64_MAX)
    operands.fail("the call has shape " + toString(layout.extents) +
                  ", which is too large for 64-bit indices");
  return *count;
}

bool Binder::placeScalar(unsigned operand, const View &view) {
  bool keepsAxes = !isRowAxis.empty() && view.shape.size() == shape.size();
  bool isResult = operands.isResult(operand);
  if (!keepsAxes && (isResult ? view.shape.size() != rows.rank()
                              : view.shape.size() > rows.rank()))
    return false;

  bool fits = true;
  size_t dimension = rows.rank();
  forEachAxis(view, [&](size_t axis, uint64_t extent, int64_t stride) {
    if (keepsAxes && isRowAxis[axis]) {
      fits &= extent == 1;
      return;
    }
    --dimension;
    fits &= extent == rows.extents[dimension] || (extent == 1 && !isResult);
    rows.stride(dimension, operand) = extent == 1 ? 0 : stride;
  });
  return fits;
}

void Binder::placeScalars() {
  for (unsigned operand = 0; operand < operands.size(); ++operand) {
    const Operands::Entry &entry = operands[operand];
    if (!entry.view || operands.isTensor(operand))
      continue;
    const View &view = *entry.view;
    uint64_t count = operands.admit({operand}, view);
    addressWord(operand) = addressOf(view);

    if (entry.isFetched) {
      if (bound->rows != 1)
        operands.fail({operand}, "is missing: only a call with one row can "
                                 "bring its results to the host");
    } else if (rows.rank() == 0) {
      if (count != 1)
        operands.fail({operand}, "must be a scalar, not a tensor of shape " +
                                     toString(view.shape));
    } else if ((entry.isWritten || count != 1) && !placeScalar(operand, view)) {
      operands.fail({operand}, "has shape " + toString(view.shape) +
                                   ", but the rows have shape " +
                                   toString(rows.extents));
    }
    if (count != 0)
      weaken(alignmentOf(addressOf(view) | rows.strideBits(operand),
                         bytesOf(view.dtype), 0));
  }
}

void Binder::placeTensors(size_t member) {
  elements.reset(operands.size(), shape);
  for (unsigned operand = 0; operand < operands.size(); ++operand)
    if (operands.isTensor(operand) && !operands.isUnused(operand))
      elements.place(operand, operands.viewOf({operand, member}));
}

void Binder::simplifyElements(size_t member, uint64_t count) {
  if (count > 1)
    elements.simplify();
  else
    elements.reset(operands.size(), {&count, 1});
  // A stride that is never taken might as well be the best one.
  for (unsigned operand = 0; operand < operands.size(); ++operand)
    if (operands.isTensor(operand) &&
        (count <= 1 || operands.isUnused(operand)))
      elements.stride(elements.rank() - 1, operand) =
          bytesOf(operands.viewOf({operand, member}).dtype);
}

void Binder::writeDimensions() {
  for (const Layout *layout : {&rows, &elements})
    bound->extents.insert(bound->extents.end(), layout->extents.begin(),
                          layout->extents.end());
  for (unsigned operand = 0; operand < operands.size(); ++operand)
    for (const Layout *layout : {&rows, &elements})
      for (size_t dimension = 0; dimension < layout->rank(); ++dimension)
        bound->strides.push_back(layout->stride(dimension, operand));
}

void Binder::dropDefaultSteppings() {
  std::vector<Stepping> &steppings = bound->form.steppings;
  for (unsigned operand = 0; operand < operands.size(); ++operand)
    if (steppings[operand] !=
        (operands.isTensor(operand) ? Stepping::Dense : Stepping::Strided))
      return;
  steppings.clear();
}

} // namespace tally::binding
