#include "compiler/lowering/TripBuffer.h"
#include "compiler/lowering/GroupShape.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

/// The buffer is on the stack, and gains only while it stays in the cache.
static constexpr unsigned maxBufferBytes = 32 << 10;

static unsigned getTripBits(ArrayRef<Role> layout) {
  return llvm::find(layout, Role::Loop) - layout.begin();
}

static unsigned getStreamBits(SweepOp sweep) {
  return llvm::Log2_32(sweep.getScheduleAttr().getStreams());
}

/// A trip leaves the states of one line at most.
static unsigned getBytes(const Source &source, unsigned loopBits) {
  unsigned bytes = 0;
  for (const Field &field : source.state.getOrdered())
    bytes += getByteWidth(field.getEncodedType());
  return bytes << (lineBits + loopBits);
}

bool TripBuffer::isUsed(const Source &source, ArrayRef<Role> layout) {
  unsigned tripBits = getTripBits(layout);
  unsigned loopBits = layout.size() - tripBits;
  unsigned streamBits = getStreamBits(source.sweep);
  return source.isRow() && source.state.isOrdered() && streamBits != 0 &&
         streamBits < loopBits && tripBits >= lineBits &&
         layout.front() == Role::Vector &&
         llvm::all_equal(layout.take_back(loopBits)) &&
         getBytes(source, loopBits) <= maxBufferBytes;
}

TripBuffer::TripBuffer(FunctionBuilder &function, const Source &source,
                       ArrayRef<Role> layout)
    : tripBits(getTripBits(layout)), loopBits(layout.size() - tripBits),
      b(function.b), streamBits(getStreamBits(source.sweep)),
      address(function.borrowStack(getBytes(source, loopBits))) {}

Value TripBuffer::getOffset(Value turn) {
  Value stream = b.bitAnd(turn, (1 << streamBits) - 1);
  return b.shl(
      b.add(b.shl(stream, loopBits - streamBits), b.shr(turn, streamBits)),
      tripBits);
}

Value TripBuffer::getTrip(Value offset) {
  return b.resize(b.shr(offset, tripBits), b.getI64Type());
}

/// Each field of each register has an array of its own, a trip after another.
Array TripBuffer::getColumn(Type type, unsigned &bytesBefore) {
  Array array = Array::at(b, b.add(address, bytesBefore),
                          getElementTypeOrSelf(type), /*alignment=*/1);
  bytesBefore += getByteWidth(type) * getSlots(type) << loopBits;
  return array;
}

void TripBuffer::store(Value offset, const Registers &registers) {
  unsigned bytesBefore = 0;
  for (const auto &[place, state] : registers)
    for (Value field : state) {
      Type type = field.getType();
      getColumn(type, bytesBefore)
          .store(b, b.mul(getTrip(offset), getSlots(type)), field);
      types[place].push_back(type);
    }
}

Registers TripBuffer::load(Value offset, unsigned trips) {
  Value first = getTrip(offset);
  Registers registers;
  unsigned bytesBefore = 0;
  for (const auto &[place, fields] : types)
    for (Type type : fields) {
      Array column = getColumn(type, bytesBefore);
      unsigned slots = getSlots(type);
      for (unsigned trip : llvm::seq(trips))
        registers[trip << tripBits | place].push_back(
            column.load(b, b.mul(b.add(first, trip), slots), slots));
    }
  return registers;
}
