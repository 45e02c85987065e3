#include "compiler/lowering/SubtreeStack.h"
#include "compiler/lowering/Bodies.h"

using namespace mlir;
using namespace mlir::tally;

static Value dropLowestBit(CodeBuilder &b, Value bits) {
  return b.bitAnd(bits, b.sub(bits, 1));
}

void SubtreeStack::push(ValueRange state, Value before, Value after) {
  Values joined = joinLevels(state, b.bitAnd(before, b.bitXor(after, -1)));
  storeEach(b, levels, b.lowestBit(after), joined);
}

Values SubtreeStack::collapse(Value count) {
  Values lowest = loadEach(b, levels, b.lowestBit(count));
  return joinLevels(lowest, dropLowestBit(b, count));
}

/// Joins the levels in `mask` onto the left of `state`, the lowest first.
Values SubtreeStack::joinLevels(ValueRange state, Value mask) {
  Values carried(state);
  carried.push_back(mask);
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.notEqual(now.back(), 0); },
      [&](ValueRange now) {
        Values next =
            emitOrderedJoin(function, source.sweep, source.state,
                            loadEach(b, levels, b.lowestBit(now.back())),
                            now.drop_back(), /*ascending=*/true);
        next.push_back(dropLowestBit(b, now.back()));
        return next;
      });
  carried.pop_back();
  return carried;
}
