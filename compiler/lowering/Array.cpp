#include "compiler/lowering/Array.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

/// More slots than this are moved one by one in a loop.
static constexpr unsigned maxUnrolledSlots = 16;
static constexpr unsigned wordBytes = 4;
/// A store past the cache needs this size and alignment.
static constexpr unsigned bypassBytes = 16;
static constexpr unsigned lineBytes = 64;

Type mlir::tally::getStoredType(Type element) {
  return element.isInteger(1) ? IntegerType::get(element.getContext(), 8)
                              : element;
}

static Value view(CodeBuilder &b, Value address, Type element) {
  auto type = MemRefType::get({ShapedType::kDynamic}, getStoredType(element));
  return ViewOp::create(b, type, address);
}

static Value toIndex(CodeBuilder &b, Value word) {
  return arith::IndexCastOp::create(b, b.getIndexType(), word);
}

Array Array::of(Value memref, Type element, unsigned alignment,
                unsigned stride) {
  Array array(element, alignment);
  array.memref = memref;
  array.stride = stride;
  return array;
}

Array Array::at(CodeBuilder &b, Value address, Type element, unsigned alignment,
                unsigned strideBytes) {
  Array array = of(view(b, address, element), element, alignment,
                   std::max(1U, strideBytes / getByteWidth(element)));
  array.address = address;
  return array;
}

Array Array::strided(Value address, Type element, unsigned alignment,
                     Unravelling shape, ValueRange strides, unsigned run) {
  Array array(element, alignment);
  array.address = address;
  array.shape = std::move(shape);
  array.strides = strides;
  array.run = run;
  return array;
}

Array Array::shared(CodeBuilder &b, Type element, unsigned size) {
  auto type = MemRefType::get({size}, getStoredType(element));
  return of(SharedOp::create(b, type), element, getByteWidth(element));
}

Array Array::local(Block &entry, Location location, Type element, unsigned size,
                   unsigned rows) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(location, &entry);
  auto type = MemRefType::get({int64_t(size) * rows}, getStoredType(element));
  Array array = of(memref::AllocaOp::create(b, type), element,
                   getByteWidth(element), rows);
  array.rows = rows;
  return array;
}

Array Array::acrossRows(unsigned count, Value bytesApart) const {
  Array array = *this;
  array.rows = count;
  array.rowStride = bytesApart;
  return array;
}

Array Array::onlyIf(Value holds) const {
  Array array = *this;
  array.condition = holds;
  return array;
}

Array Array::bypassingCache(CodeBuilder &b, Value count, unsigned leastBytes,
                            ArrayRef<Array> inputs) const {
  Value holds =
      b.less(b.word(leastBytes), b.add(b.mul(count, getByteWidth(element)), 1));
  for (const Array &input : inputs)
    holds = b.bitAnd(holds, b.notEqual(address, input.address));
  Array array = *this;
  array.bypassesCache = holds;
  return array;
}

Array Array::from(CodeBuilder &b, Value start) const {
  Array array = *this;
  if (strides.size() == 1)
    array.address = b.add(address, b.mul(start, strides.front()));
  else
    array.skipped = skipped ? b.add(skipped, start) : start;
  return array;
}

Array Array::anchored(CodeBuilder &b) const {
  Array array = *this;
  if (memref && address && skipped) {
    array.address = getFirstAddress(b);
    array.memref = view(b, array.address, element);
    array.skipped = {};
  }
  return array;
}

Array Array::alignedTo(unsigned bytes) const {
  Array array = *this;
  array.alignment = bytes;
  return array;
}

unsigned Array::getWidestAccess() const {
  if (rows > 1 || stride != 1)
    return 1;
  return memref ? std::max(1U, alignment / getByteWidth(element)) : run;
}

Array::Place Array::locate(CodeBuilder &b, Value index, Value row) const {
  if (skipped)
    index = b.add(skipped, index);
  if (memref)
    return {memref, toIndex(b, stride == 1 ? index : b.mul(index, stride))};
  Value place = row ? b.add(address, b.mul(row, rowStride)) : address;
  for (auto [coordinate, bytes] : llvm::zip_equal(shape(b, index), strides))
    place = b.add(place, b.mul(coordinate, bytes));
  return {view(b, place, element), toIndex(b, b.word(0))};
}

Array::Place Array::locateSlot(CodeBuilder &b, Value index, Value slot) const {
  return rows > 1 ? locate(b, index, slot) : locate(b, b.add(index, slot));
}

Value Array::getFirstAddress(CodeBuilder &b) const {
  return skipped
             ? b.add(address,
                     b.mul(skipped, int64_t(stride) * getByteWidth(element)))
             : address;
}

bool Array::areSideBySide(unsigned slots) const {
  if (rows > 1)
    return !rowStride;
  return slots == 1 || (memref ? stride == 1 : slots <= run);
}

Type Array::getMemoryType() const {
  return memref ? getElementTypeOrSelf(memref) : getStoredType(element);
}

llvm::Align Array::getAlignment(unsigned slots) const {
  return llvm::Align(
      std::min(alignment, slots * getByteWidth(getMemoryType())));
}

/// AVX2 has no masks for narrow elements, so it pays to test for a full vector.
static bool isMaskSlow(Type type) { return getByteWidth(type) < 4; }

static Value areAllSet(CodeBuilder &b, Value mask) {
  return vector::ReductionOp::create(b, vector::CombiningKind::AND, mask);
}

Value Array::loadAt(CodeBuilder &b, Place place, unsigned slots,
                    Value mask) const {
  llvm::Align align = getAlignment(slots);
  if (slots == 1)
    return memref::LoadOp::create(b, place.memref, place.position, false,
                                  align);
  auto type = VectorType::get(slots, getMemoryType());
  auto loadAll = [&]() -> Value {
    return vector::LoadOp::create(b, type, place.memref, place.position, false,
                                  align);
  };
  auto loadSome = [&]() -> Value {
    return vector::MaskedLoadOp::create(b, type, place.memref, place.position,
                                        mask, b.zero(type), align);
  };
  if (!mask)
    return loadAll();
  if (!isMaskSlow(type))
    return loadSome();
  return b.choose(
      areAllSet(b, mask), [&] { return Values{loadAll()}; },
      [&] { return Values{loadSome()}; })[0];
}

void Array::storeAt(CodeBuilder &b, Place place, Value value,
                    Value mask) const {
  unsigned slots = getSlots(value.getType());
  llvm::Align align = getAlignment(slots);
  if (slots == 1) {
    memref::StoreOp::create(b, value, place.memref, place.position, false,
                            align);
    return;
  }
  auto storeAll = [&] {
    vector::StoreOp::create(b, value, place.memref, place.position, false,
                            align);
    return Values();
  };
  auto storeSome = [&] {
    vector::MaskedStoreOp::create(b, place.memref, place.position, mask, value,
                                  align);
    return Values();
  };
  if (!mask)
    storeAll();
  else if (!isMaskSlow(value.getType()))
    storeSome();
  else
    b.choose(areAllSet(b, mask), storeAll, storeSome);
}

/// Calls `body` with each slot's number, and its position in a vector.
static Values
forEachSlot(CodeBuilder &b, unsigned slots, Values carried,
            function_ref<Values(Value, OpFoldResult, ValueRange)> body) {
  if (slots > maxUnrolledSlots)
    return b.forRange(b.word(0), b.word(slots), 1, carried,
                      [&](Value slot, ValueRange now) {
                        return body(slot, toIndex(b, slot), now);
                      });
  for (unsigned slot : llvm::seq(slots))
    carried = body(b.word(slot), b.getI64IntegerAttr(slot), carried);
  return carried;
}

Value Array::gather(CodeBuilder &b, Value index, unsigned slots,
                    Value mask) const {
  return forEachSlot(
      b, slots, {b.zero(withSlots(getMemoryType(), slots))},
      [&](Value slot, OpFoldResult position, ValueRange soFar) -> Values {
        // The first slot is always there to be read again.
        if (mask)
          slot =
              b.select(vector::ExtractOp::create(b, mask, position), slot, 0);
        Value value = loadAt(b, locateSlot(b, index, slot), 1, {});
        return {vector::InsertOp::create(b, value, soFar[0], position)};
      })[0];
}

void Array::scatter(CodeBuilder &b, Value index, Value value,
                    Value mask) const {
  forEachSlot(b, getSlots(value.getType()), {},
              [&](Value slot, OpFoldResult position, ValueRange) {
                auto extract = [&](Value from) -> Value {
                  return vector::ExtractOp::create(b, from, position);
                };
                b.when(mask ? extract(mask) : Value(), [&] {
                  storeAt(b, locateSlot(b, index, slot), extract(value), {});
                });
                return Values();
              });
}

Value Array::load(CodeBuilder &b, Value index, unsigned slots,
                  Value mask) const {
  slots = std::max(slots, rows);
  Value value = areSideBySide(slots) ? loadAt(b, locate(b, index), slots, mask)
                                     : gather(b, index, slots, mask);
  return element.isInteger(1) ? b.notEqual(value, 0) : value;
}

bool Array::suitsWords(unsigned count) const {
  unsigned bytes = getByteWidth(element);
  return memref && address && stride == 1 && alignment < wordBytes &&
         bytes < wordBytes && count * bytes >= wordBytes;
}

Value Array::loadByWords(CodeBuilder &b, Value index, unsigned count) const {
  Type i32 = b.getI32Type();
  unsigned bytes = getByteWidth(element), words = count * bytes / wordBytes;
  Value first = getFirstAddress(b);
  Value shift = b.mul(b.bitAnd(b.resize(first, i32), wordBytes - 1), 8);
  Value place =
      b.add(b.bitAnd(first, -int64_t(wordBytes)), b.mul(index, bytes));
  Array aligned = at(b, place, i32, wordBytes);
  Value low = aligned.load(b, b.word(0));
  Values parts;
  for (unsigned word : llvm::seq(words)) {
    Value high = aligned.load(b, b.word(word + 1));
    parts.push_back(
        b.bitOr(b.shr(low, shift), b.shl(b.shl(high, 1), b.bitXor(shift, 31))));
    low = high;
  }
  Value all =
      vector::FromElementsOp::create(b, VectorType::get(words, i32), parts);
  all = vector::BitCastOp::create(
      b, withSlots(getBitsType(getMemoryType()), count), all);
  return element.isInteger(1) ? b.notEqual(all, 0)
                              : b.fromBits(all, withSlots(element, count));
}

void Array::store(CodeBuilder &b, Value index, Value value, Value mask) const {
  if (element.isInteger(1))
    value = b.resize(value, getMemoryType());
  bool isForEachRow = condition && getSlots(condition.getType()) > 1;
  if (isForEachRow)
    mask = condition;
  b.when(isForEachRow ? Value() : condition, [&] {
    if (areSideBySide(getSlots(value.getType())))
      storeAt(b, locate(b, index), value, mask);
    else
      scatter(b, index, value, mask);
  });
}

Value Array::canBypassCache(CodeBuilder &b, unsigned slots) const {
  if (!bypassesCache || slots * getByteWidth(element) < bypassBytes)
    return {};
  return b.bitAnd(bypassesCache,
                  b.equal(b.bitAnd(getFirstAddress(b), bypassBytes - 1), 0));
}

void Array::storePastCache(CodeBuilder &b, Value index, Value vector) const {
  if (element.isInteger(1))
    vector = b.resize(vector, getMemoryType());
  Place place = locate(b, index);
  vector::StoreOp::create(b, vector, place.memref, place.position,
                          /*nontemporal=*/true, llvm::Align(bypassBytes));
}

Value Array::countBeforeMultiple(CodeBuilder &b, unsigned bytes) const {
  return b.shr(b.bitAnd(b.sub(b.word(0), getFirstAddress(b)), bytes - 1),
               llvm::Log2_32(getByteWidth(element)));
}

Value Array::countBeforeBypass(CodeBuilder &b) const {
  if (!bypassesCache)
    return {};
  return b.select(bypassesCache, countBeforeMultiple(b, lineBytes), 0);
}

void Array::prefetch(CodeBuilder &b, Value index, unsigned count,
                     unsigned distance) const {
  if (!memref)
    return;
  unsigned bytes = getByteWidth(element);
  for (unsigned offset = 0; offset < count * bytes; offset += lineBytes)
    memref::PrefetchOp::create(
        b, memref,
        locate(b, b.add(index, (offset + distance) / bytes)).position,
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

Arrays mlir::tally::fromEach(CodeBuilder &b, ArrayRef<Array> arrays,
                             Value start) {
  return llvm::map_to_vector<2>(
      arrays, [&](const Array &array) { return array.from(b, start); });
}
