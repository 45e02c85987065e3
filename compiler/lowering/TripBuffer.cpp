#include "compiler/lowering/TripBuffer.h"
#include "compiler/lowering/GroupShape.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

/// The buffer is on the stack, and gains only while it stays in the cache.
static constexpr uint64_t maxBufferBytes = 64 << 10;

static unsigned getTripBits(ArrayRef<Role> layout) {
  return llvm::find(layout, Role::Loop) - layout.begin();
}

static unsigned getStreamBits(SweepOp sweep) {
  return llvm::Log2_32(sweep.getScheduleAttr().getStreams());
}

bool TripBuffer::isUsed(const Source &source, ArrayRef<Role> layout) {
  unsigned tripBits = getTripBits(layout);
  unsigned loopBits = layout.size() - tripBits;
  unsigned streamBits = getStreamBits(source.sweep);
  return source.isRow() && source.state.isOrdered() && streamBits != 0 &&
         streamBits < loopBits && tripBits >= lineBits &&
         layout.front() == Role::Vector &&
         llvm::all_equal(layout.take_back(loopBits)) &&
         uint64_t(source.state.recordBytes) << (lineBits + loopBits) <=
             maxBufferBytes;
}

TripBuffer::TripBuffer(FunctionBuilder &function, const Source &source,
                       ArrayRef<Role> layout)
    : tripBits(getTripBits(layout)), loopBits(layout.size() - tripBits),
      function(function), b(function.b),
      streamBits(getStreamBits(source.sweep)) {}

Value TripBuffer::getOffset(Value turn) {
  Value stream = b.bitAnd(turn, (1 << streamBits) - 1);
  return b.shl(
      b.add(b.shl(stream, loopBits - streamBits), b.shr(turn, streamBits)),
      tripBits);
}

void TripBuffer::store(Value offset, const Registers &registers) {
  Value trip = b.resize(b.shr(offset, tripBits), b.getI64Type());
  for (const auto &[place, state] : registers)
    for (Value field : state) {
      unsigned slots = getSlots(field.getType());
      Array array =
          Array::local(function.getEntry(), b.getLoc(),
                       getElementTypeOrSelf(field), slots << loopBits, 1);
      array.store(b, b.mul(trip, slots), field);
      columns[place].push_back({array, slots});
    }
}

Registers TripBuffer::load(Value offset, unsigned trips) {
  Value first = b.resize(b.shr(offset, tripBits), b.getI64Type());
  Registers registers;
  for (unsigned trip : llvm::seq(trips))
    for (const auto &[place, fields] : columns)
      for (const auto &[array, slots] : fields)
        registers[trip << tripBits | place].push_back(
            array.load(b, b.mul(b.add(first, trip), slots), slots));
  return registers;
}
