#include "compiler/lowering/SubtreeStack.h"
#include "compiler/lowering/Bodies.h"

using namespace mlir;
using namespace mlir::tally;

Values SubtreeStack::push(ValueRange state, Value before, Value after,
                          Value isLast) {
  // The levels to join onto the left of the state, the lowest first.
  Values carried(state);
  carried.push_back(
      b.select(isLast, before, b.bitAnd(before, b.bitXor(after, -1))));
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.notEqual(now.back(), 0); },
      [&](ValueRange now) {
        Value mask = now.back();
        Values next = emitOrderedJoin(function, source.sweep, source.state,
                                      loadEach(b, levels, b.lowestBit(mask)),
                                      now.drop_back(), /*ascending=*/true);
        next.push_back(b.bitAnd(mask, b.sub(mask, 1)));
        return next;
      });
  carried.pop_back();
  storeEach(b, levels, b.lowestBit(after), carried);
  return carried;
}
