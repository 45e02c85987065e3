#include "compiler/lowering/Array.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

Type mlir::tally::getStoredType(Type element) {
  return element.isInteger(1) ? IntegerType::get(element.getContext(), 8)
                              : element;
}

Array Array::at(CodeBuilder &b, Value address, Type element, unsigned alignment,
                unsigned strideBytes) {
  auto type = MemRefType::get({ShapedType::kDynamic}, getStoredType(element));
  return {ViewOp::create(b, type, address), element, alignment,
          std::max(1U, strideBytes / getByteWidth(element))};
}

Array Array::shared(CodeBuilder &b, Type element, unsigned size) {
  auto type = MemRefType::get({size}, getStoredType(element));
  return {SharedOp::create(b, type), element, getByteWidth(element), 1};
}

unsigned Array::getWidestAccess() const {
  return stride == 1 ? std::max(1U, alignment / getByteWidth(element)) : 1;
}

Value Array::getPosition(CodeBuilder &b, Value index) const {
  return arith::IndexCastOp::create(b, b.getIndexType(),
                                    stride == 1 ? index : b.mul(index, stride));
}

llvm::Align Array::getAlignment(unsigned slots) const {
  return llvm::Align(
      std::min(alignment, slots * getByteWidth(memref.getType())));
}

Value Array::load(CodeBuilder &b, Value index, unsigned slots) const {
  Value position = getPosition(b, index);
  Type type = withSlots(getElementTypeOrSelf(memref), slots);
  llvm::Align align = getAlignment(slots);
  Value value =
      slots == 1
          ? Value(memref::LoadOp::create(b, memref, position, false, align))
          : Value(vector::LoadOp::create(b, cast<VectorType>(type), memref,
                                         position, false, align));
  return element.isInteger(1) ? b.notEqual(value, 0) : value;
}

void Array::store(CodeBuilder &b, Value index, Value value) const {
  Value position = getPosition(b, index);
  unsigned slots = getSlots(value.getType());
  llvm::Align align = getAlignment(slots);
  if (element.isInteger(1))
    value = b.resize(value, getElementTypeOrSelf(memref));
  if (slots == 1)
    memref::StoreOp::create(b, value, memref, position, false, align);
  else
    vector::StoreOp::create(b, value, memref, position, false, align);
}

void Array::prefetch(CodeBuilder &b, Value index, unsigned count,
                     unsigned distance) const {
  constexpr unsigned lineBytes = 64;
  unsigned bytes = getByteWidth(element);
  for (unsigned offset = 0; offset < count * bytes; offset += lineBytes)
    memref::PrefetchOp::create(
        b, memref, getPosition(b, b.add(index, (offset + distance) / bytes)),
        /*isWrite=*/false, /*localityHint=*/3, /*isDataCache=*/true);
}

Values mlir::tally::loadEach(CodeBuilder &b, ArrayRef<Array> arrays,
                             Value index) {
  return llvm::map_to_vector(
      arrays, [&](const Array &array) { return array.load(b, index); });
}

void mlir::tally::storeEach(CodeBuilder &b, ArrayRef<Array> arrays, Value index,
                            ValueRange values) {
  for (auto [array, value] : llvm::zip_equal(arrays, values))
    array.store(b, index, value);
}
