#include "compiler/lowering/SubtreeStack.h"
#include "compiler/lowering/Bodies.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tally;

Values SubtreeStack::push(ValueRange state, Value before, Value after,
                          Value hasMore) {
  auto getDepth = [&](Value elements) {
    return b.resize(math::CtPopOp::create(b, elements), b.getI32Type());
  };
  auto widen = [&](Value level) { return b.resize(level, b.getI64Type()); };
  Value place = b.select(hasMore, b.sub(getDepth(after), 1), 0);

  Values carried(state);
  carried.push_back(getDepth(before));
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.less(place, now.back()); },
      [&](ValueRange now) {
        Value top = b.sub(now.back(), 1);
        Values next = emitOrderedJoin(function, source.sweep, source.state,
                                      loadEach(b, levels, widen(top)),
                                      now.drop_back(), /*ascending=*/true);
        next.push_back(top);
        return next;
      });
  carried.pop_back();
  storeEach(b, levels, widen(place), carried);
  return carried;
}
