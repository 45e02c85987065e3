#include "compiler/lowering/Streams.h"

using namespace mlir;

Value mlir::tally::dealToStreams(CodeBuilder &b, unsigned streams,
                                 unsigned stepBits, Value begin, Value end,
                                 Value position) {
  unsigned turnBits = stepBits + llvm::Log2_32(streams);
  Value turns = b.shr(b.sub(end, begin), turnBits);
  Value offset = b.sub(position, begin), turn = b.shr(offset, turnBits);
  Value stream = b.bitAnd(b.shr(offset, stepBits), streams - 1);
  Value dealt = b.add(b.shl(b.add(b.mul(stream, turns), turn), stepBits),
                      b.bitAnd(offset, (1 << stepBits) - 1));
  return b.select(b.less(turn, turns), b.add(begin, dealt), position);
}
