// Calls whose tensors are views: grids and segments.

#include "runtime/bind/Binder.h"

#include <cstring>
#include <utility>

namespace tally::binding {

void Binder::bindViews(const Rows &kind) {
  placeScalars();
  placeTensors(Slot::noMember);
  bool isEmpty = countOf(elements) == 0;
  if (isEmpty)
    // Nothing is read, so the tensors must not worsen the form.
    elements.reset(operands.size(), shape);
  else
    for (unsigned operand = 0; operand < operands.size(); ++operand)
      if (operands.isTensor(operand) && !operands.isUnused(operand))
        addressWord(operand) = addressOf(operands.viewOf({operand}));

  if (const auto *segments = std::get_if<Segments>(&kind))
    bindOffsets(segments->offsets);
  else if (bound->rows == 0)
    return;
  else if (std::holds_alternative<Axes>(kind))
    splitRowsFromElements();

  bound->count = countOf(elements);
  simplifyElements(Slot::noMember, bound->count);
  bound->form.rowRank = rows.rank();
  bound->form.elementRank = elements.rank();
  findSteppings();
  findAlignment();
  if (!bound->form.isFlat())
    writeDimensions();
}

void Binder::splitRowsFromElements() {
  spare.reset(operands.size());
  size_t dimension = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (isRowAxis[axis]) {
      spare.append(elements, axis);
      continue;
    }
    for (unsigned operand = 0; operand < operands.size(); ++operand)
      if (operands.isTensor(operand))
        rows.stride(dimension, operand) = elements.stride(axis, operand);
    ++dimension;
  }
  std::swap(elements, spare);

  rows.simplify();
  rows.sortByStrides(operands.tensors());
  rows.simplify();
}

void Binder::findSteppings() {
  std::vector<Stepping> &steppings = bound->form.steppings;
  steppings.assign(operands.size(), Stepping::Strided);
  for (unsigned operand = 0; operand < operands.size(); ++operand) {
    if (!operands.isTensor(operand))
      continue;
    unsigned bytes = bytesOf(operands[operand].parameter->dtype);
    if (elements.steps(operand, bytes))
      steppings[operand] = Stepping::Dense;
    else if (rows.steps(operand, bytes))
      steppings[operand] = Stepping::Across;
  }
}

uint64_t Binder::runBitsOf(unsigned operand, Stepping stepping, bool isFlat) {
  if (stepping == Stepping::Strided)
    return 0;
  const Layout &along = stepping == Stepping::Dense ? elements : rows;
  const Layout &other = stepping == Stepping::Dense ? rows : elements;
  uint64_t runBytes =
      along.extents.back() * bytesOf(operands[operand].parameter->dtype);
  return addressWord(operand) | along.strideBits(operand, 1) |
         other.strideBits(operand) | (isFlat ? 0 : runBytes);
}

void Binder::findAlignment() {
  RowForm &form = bound->form;
  bool isFlat = rows.rank() == 0 && elements.rank() == 1 &&
                std::ranges::all_of(operands.tensors(), [&](unsigned operand) {
                  return form.steppings[operand] == Stepping::Dense;
                });
  for (unsigned operand : operands.tensors())
    weaken(alignmentOf(addressWord(operand) | rows.strideBits(operand) |
                           elements.strideBits(operand),
                       bytesOf(operands[operand].parameter->dtype),
                       runBitsOf(operand, form.steppings[operand], isFlat)));

  // Scalars go across with the tensors, unless that would cost the alignment.
  if (std::ranges::count(form.steppings, Stepping::Across) != 0)
    for (unsigned operand = 0; operand < operands.size(); ++operand) {
      unsigned bytes = bytesOf(operands[operand].parameter->dtype);
      if (!operands.isTensor(operand) && rows.steps(operand, bytes) &&
          alignmentOf(0, bytes, runBitsOf(operand, Stepping::Across, false)) <=
              form.alignment &&
          std::ranges::count(form.floatFlags, operand) == 0)
        form.steppings[operand] = Stepping::Across;
    }
  dropDefaultSteppings();
}

template <typename Integer>
static void checkOffsets(const Operands &operands, const View &offsets,
                         uint64_t count) {
  Integer previous = 0;
  for (uint64_t i = 0; i < offsets.shape[0]; ++i) {
    Integer offset = 0;
    std::memcpy(&offset, static_cast<char *>(offsets.data) + i * sizeof(offset),
                sizeof(offset));
    if (offset >= previous && std::cmp_less_equal(offset, count)) {
      previous = offset;
      continue;
    }
    std::string cause =
        "is past the end of the data's " + std::to_string(count) + " elements";
    if (offset < previous)
      cause = std::cmp_less(offset, 0)
                  ? "is negative"
                  : "falls from " + std::to_string(previous);
    operands.fail("offsets[" + std::to_string(i) + "] is " +
                  std::to_string(offset) + ", which " + cause);
  }
}

void Binder::bindOffsets(const View &offsets) {
  Slot slot = operands.offsetsSlot();
  operands.admit(slot, offsets);
  unsigned bytes = bytesOf(offsets.dtype);
  if (isFloat(offsets.dtype) || bytes < 4)
    operands.fail(slot, "must have type i32, u32, i64 or u64, not " +
                            std::string(nameOf(offsets.dtype)));
  if (!offsets.strides.empty() && offsets.strides[0] != bytes &&
      bound->rows != 0)
    operands.fail(slot, "must be dense, but has a stride of " +
                            std::to_string(offsets.strides[0]) + " bytes");

  bound->form.kind = RowKind::Segments;
  bound->form.offsets = offsets.dtype;
  bound->offsets = addressOf(offsets);
  weaken(Alignment::Element);
  weaken(alignmentOf(bound->offsets, bytes, 0));

  if (!operands.areReadable())
    return;
  bool isSigned = kindOf(offsets.dtype) == DTypeKind::Signed;
  auto check =
      bytes == 4 ? (isSigned ? checkOffsets<int32_t> : checkOffsets<uint32_t>)
                 : (isSigned ? checkOffsets<int64_t> : checkOffsets<uint64_t>);
  check(operands, offsets, countOf(elements));
}

} // namespace tally::binding
