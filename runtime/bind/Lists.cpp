// Calls whose tensors are lists, and the table that describes their members.

#include "runtime/Numbers.h"
#include "runtime/bind/Binder.h"

namespace tally::binding {

void Binder::checkStoredType(Slot slot, DType stored) const {
  DType declared = operands[slot.operand].parameter->dtype;
  if (isFloat(stored) == isFloat(declared) && holdsAll(declared, stored))
    return;
  std::string cause = "has type " + std::string(nameOf(stored));
  if (isFloat(stored) || !isFloat(declared))
    operands.fail(slot, cause + ", which does not convert exactly to " +
                            std::string(nameOf(declared)));
  if (bound->form.kind != RowKind::Each)
    operands.fail(slot, cause + ": a kernel on floats takes integers only if "
                                "each tensor gets its own result");
  if (operands.isWritten(slot.operand))
    operands.fail(slot, cause + ": a kernel on floats cannot write integers");
}

uint64_t Binder::findMix(size_t member) {
  mix.clear();
  for (unsigned operand = 0; operand < operands.size(); ++operand)
    if (operands.isTensor(operand))
      mix.push_back(operands.viewOf({operand, member}).dtype);
  auto &mixes = bound->form.mixes;
  size_t position = std::ranges::find(mixes, mix) - mixes.begin();
  if (position == mixes.size())
    mixes.push_back(mix);
  return position;
}

uint64_t Binder::bindUnevenMember(size_t member) {
  broadcastTensors(operands, member, shape);
  placeTensors(member);
  uint64_t count = countOf(elements);
  if (count == 0)
    return 0;
  simplifyElements(member, count);

  RowForm &form = bound->form;
  form.elementRank = std::max<size_t>(form.elementRank, elements.rank());
  unevenMembers.insert(unevenMembers.end(), {member, elements.rank()});
  for (size_t dimension = 0; dimension < elements.rank(); ++dimension) {
    unevenMembers.push_back(elements.extents[dimension]);
    for (unsigned operand : operands.tensors())
      unevenMembers.push_back(elements.stride(dimension, operand));
  }
  for (unsigned operand : operands.tensors())
    if (!elements.steps(operand,
                        bytesOf(operands.viewOf({operand, member}).dtype)))
      form.steppings[operand] = Stepping::Strided;
  return count;
}

[[gnu::always_inline]] inline uint64_t Binder::bindMember(size_t member) {
  const View *first = nullptr;
  uint64_t count = 0;
  bool isEven = true;
  for (unsigned operand : operands.tensors()) {
    const Operands::Entry &entry = operands[operand];
    const View &view = (*entry.list)[member];
    count = isKnown(view.dtype) ? operands.admitIfDense({operand, member}, view)
                                : 0;
    if (count == 0) {
      count = operands.admit({operand, member}, view);
      isEven &= isDense(view);
    }
    if (view.dtype != entry.parameter->dtype) {
      checkStoredType({operand, member}, view.dtype);
      isMixed |= count != 0;
    }
    isEven &= !first || view.shape == first->shape;
    first = &view;
  }
  if (!isEven)
    count = bindUnevenMember(member);
  if (count != 0)
    for (unsigned operand : operands.tensors())
      cell(addressWord(operand), member) =
          addressOf((*operands[operand].list)[member]);
  return count;
}

uint64_t Binder::addColumn() {
  size_t start = bound->table.size();
  bound->table.resize(start + bound->rows);
  return start * sizeof(uint64_t);
}

uint64_t Binder::lengthOf(size_t member) const {
  return bound->table[member + 1] - bound->table[member];
}

void Binder::writeMixes(uint64_t column) {
  for (size_t member = 0; member < bound->rows; ++member)
    if (lengthOf(member) != 0)
      cell(column, member) = findMix(member);

  auto &mixes = bound->form.mixes;
  auto asFound = mixes;
  std::ranges::sort(mixes);
  std::vector<uint64_t> positions;
  positions.reserve(asFound.size());
  for (const std::vector<DType> &found : asFound)
    positions.push_back(std::ranges::find(mixes, found) - mixes.begin());
  for (size_t member = 0; member < bound->rows; ++member)
    if (lengthOf(member) != 0)
      cell(column, member) = positions[cell(column, member)];

  // What is stored in other types may all have been broadcast to nothing.
  bool isPlain = mixes.size() <= 1;
  for (unsigned operand = 0, i = 0; operand < operands.size(); ++operand)
    if (operands.isTensor(operand) && !mixes.empty())
      isPlain &= mixes[0][i++] == operands[operand].parameter->dtype;
  if (isPlain)
    mixes.clear();
}

void Binder::writeColumns() {
  const RowForm &form = bound->form;
  size_t rank = form.elementRank, innermost = rank - 1;
  shape.assign(rank, 0);
  elements.reset(operands.size(), shape);
  if (unevenMembers.empty())
    return;

  // First as if each member were dense. Offset 0 stands for no column.
  for (size_t dimension = 0; dimension < rank && rank > 1; ++dimension) {
    uint64_t column = elements.extents[dimension] = addColumn();
    for (size_t member = 0; member < bound->rows; ++member) {
      // An empty member's 0 is outermost, where nothing is divided by it.
      uint64_t length = lengthOf(member);
      cell(column, member) =
          dimension == (length == 0 ? 0 : innermost) ? length : 1;
    }
  }
  for (unsigned operand : operands.tensors()) {
    if (rank == 1 && form.steppings[operand] == Stepping::Dense)
      continue;
    for (size_t dimension = 0; dimension < rank; ++dimension)
      elements.stride(dimension, operand) = addColumn();
    for (size_t member = 0; member < bound->rows; ++member)
      if (lengthOf(member) != 0)
        cell(elements.stride(innermost, operand), member) =
            bytesOf(operands.viewOf({operand, member}).dtype);
  }

  for (auto word = unevenMembers.begin(); word != unevenMembers.end();) {
    size_t member = *word++, ownRank = *word++;
    auto copyTo = [&](uint64_t column) {
      if (column != 0)
        cell(column, member) = *word;
      ++word;
    };
    for (size_t dimension = rank - ownRank; dimension < rank; ++dimension) {
      copyTo(elements.extents[dimension]);
      for (unsigned operand : operands.tensors())
        copyTo(elements.stride(dimension, operand));
    }
  }
}

void Binder::findListAlignment(unsigned operand) {
  size_t rank = bound->form.elementRank;
  bool isRun = bound->form.steppings[operand] == Stepping::Dense;
  const List &list = *operands[operand].list;
  uint64_t addresses = addressWord(operand);
  unsigned bytes = bytesOf(operands[operand].parameter->dtype);

  // An empty member has zeros in these columns.
  for (size_t member = 0; member < bound->rows; ++member) {
    if (isMixed)
      bytes = bytesOf(list[member].dtype);
    uint64_t bits = cell(addresses, member);
    for (size_t dimension = 0; dimension < rank - isRun; ++dimension)
      bits |= cell(elements.stride(dimension, operand), member);
    uint64_t runBytes = rank == 1 || lengthOf(member) == 0
                            ? 0
                            : cell(elements.extents.back(), member) * bytes;
    weaken(alignmentOf(bits, bytes, isRun ? bits | runBytes : 0));
  }
}

void Binder::bindLists(bool isEach) {
  RowForm &form = bound->form;
  form.kind = isEach ? RowKind::Each : RowKind::List;
  form.rowRank = rows.rank();
  placeScalars();
  bound->rows = operands[operands.tensors()[0]].list->size();

  bound->table.assign(bound->rows + 1, 0);
  uint64_t mixColumn = addColumn();
  form.steppings.assign(operands.size(), Stepping::Strided);
  for (unsigned operand : operands.tensors()) {
    addressWord(operand) = addColumn();
    form.steppings[operand] = Stepping::Dense;
  }

  unevenMembers.clear();
  isMixed = false;
  for (size_t member = 0; member < bound->rows; ++member) {
    uint64_t count = bindMember(member);
    if (count > INT64_MAX - bound->count)
      operands.fail("the lists are too long for 64-bit indices");
    bound->table[member + 1] = bound->count += count;
  }
  if (isMixed)
    writeMixes(mixColumn);
  writeColumns();
  for (unsigned operand : operands.tensors())
    findListAlignment(operand);

  for (unsigned operand = 0; operand < operands.size(); ++operand) {
    unsigned owner = operands[operand].owner;
    addressWord(operand) = addressWord(owner);
    form.steppings[operand] = form.steppings[owner];
    for (size_t dimension = 0; dimension < elements.rank(); ++dimension)
      elements.stride(dimension, operand) = elements.stride(dimension, owner);
  }
  dropDefaultSteppings();
  writeDimensions();
}

} // namespace tally::binding
