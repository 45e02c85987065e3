#include "compiler/lowering/Operands.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;
using ::tally::Alignment;

Operands::Operands(CodeBuilder &b, KernelOp kernel, Alignment alignment,
                   unsigned rowSlots, std::function<Value(Query)> query)
    : b(b), kernel(kernel), rows(kernel.getRowsOrFlat()),
      parameters(kernel.getParameters()), alignment(alignment),
      rowSlots(rowSlots), query(std::move(query)) {
  if (rows.getKind() == RowKind::Segments)
    this->alignment = std::max(alignment, Alignment::Element);
}

Value Operands::queryAddress(unsigned operand) {
  unsigned arguments = kernel.getInputs().size();
  return operand < arguments
             ? query({Fact::ArgumentAddress, operand})
             : query({Fact::ResultAddress, operand - arguments});
}

static Array getWords(CodeBuilder &b, Value address) {
  return Array::at(b, address, b.getI64Type(), sizeof(uint64_t));
}

/// In a list, a fact of the tensors names a column of the table.
Value Operands::ofMember(Value fact, const Row &row) {
  if (!rows.isList())
    return fact;
  return getWords(b, b.add(query({Fact::Table, 0}), fact)).load(b, row.number);
}

Value Operands::getStride(unsigned operand, unsigned dimension) {
  unsigned rank = rows.getRowRank() + rows.getElementRank();
  return query({Fact::Stride, operand * rank + dimension});
}

Value Operands::addRowOffset(Value address, unsigned operand, const Row &row) {
  for (auto [dimension, coordinate] : llvm::enumerate(row.coordinates))
    address = b.add(address, b.mul(coordinate, getStride(operand, dimension)));
  return address;
}

/// The elements in 16 bytes of the narrowest tensor with this stepping, if the
/// call's runs are made of such.
unsigned Operands::getVectorRun(Stepping stepping) {
  unsigned run = 1;
  if (alignment != Alignment::Vector || rows.isRagged() || rows.isFlat())
    return run;
  for (auto [operand, parameter] : llvm::enumerate(parameters))
    if (isRowType(parameter.getType()) &&
        kernel.getStepping(operand) == stepping)
      run = std::max(run, runBytes / getByteWidth(parameter.getType()));
  return run;
}

unsigned Operands::getGranule() { return getVectorRun(Stepping::Dense); }

bool Operands::areBundlesWhole() {
  return rowSlots <= getVectorRun(Stepping::Across);
}

unsigned Operands::getAlignment(unsigned operand, Type type) {
  Stepping stepping = kernel.getStepping(operand);
  bool startsRun = rowSlots == 1
                       ? stepping == Stepping::Dense
                       : stepping == Stepping::Across && areBundlesWhole();
  return ::tally::addressMultiple(alignment, startsRun, getByteWidth(type));
}

Array Operands::forBundle(const Array &array, unsigned operand,
                          const Row &row) {
  Value stride;
  if (rowSlots > 1 && kernel.getStepping(operand) != Stepping::Across)
    stride = getStride(operand, rows.getRowRank() - 1);
  return array.acrossRows(rowSlots, stride).onlyIf(row.isLive);
}

Array Operands::getTensor(unsigned operand, const Row &row, Type stored) {
  Type type = stored ? getSignless(stored)
                     : getElementTypeOrSelf(parameters[operand].getType());
  unsigned multiple = getAlignment(operand, type);
  Value address = ofMember(queryAddress(operand), row);
  if (!rows.isRagged())
    address = addRowOffset(address, operand, row);
  auto fromStart = [&](const Array &array) {
    return rows.getKind() == RowKind::Segments ? array.from(b, row.start)
                                               : array;
  };

  bool isDense = kernel.getStepping(operand) == Stepping::Dense;
  if (isDense && rows.getElementRank() == 1 && rowSlots == 1)
    return fromStart(Array::at(b, address, type, multiple).onlyIf(row.isLive));

  Values extents, strides;
  for (unsigned i : llvm::seq(rows.getElementRank())) {
    unsigned dimension = rows.getRowRank() + i;
    strides.push_back(ofMember(getStride(operand, dimension), row));
    if (i != 0)
      extents.push_back(ofMember(query({Fact::Extent, dimension}), row));
  }
  unsigned run = isDense ? std::max(1U, multiple / getByteWidth(type)) : 1;
  return fromStart(forBundle(
      Array::strided(address, type, multiple, {b, extents}, strides, run),
      operand, row));
}

Array Operands::getScalar(unsigned operand, const Row &row) {
  Type type = parameters[operand].getType();
  Value address = addRowOffset(queryAddress(operand), operand, row);
  unsigned multiple = getAlignment(operand, type);
  if (rowSlots == 1)
    return Array::at(b, address, type, multiple).onlyIf(row.isLive);
  return forBundle(Array::strided(address, type, multiple, {}, b.word(0), 1),
                   operand, row);
}

Array Operands::getOffsets() {
  if (rows.isList())
    return getWords(b, query({Fact::Table, 0}));
  Type type = getSignless(rows.getOffsets());
  return Array::at(
      b, query({Fact::Offsets, 0}), type,
      ::tally::addressMultiple(alignment, false, getByteWidth(type)));
}

Array Operands::getMixes() {
  return getOffsets().from(b, b.add(query({Fact::Rows, 0}), 1));
}
