#include "compiler/transforms/Passes.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tally {
#define GEN_PASS_DEF_EXPANDCHECKS
#include "compiler/transforms/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

static Value testElement(ImplicitLocOpBuilder &b, CheckKind kind, Value x) {
  if (kind == CheckKind::NaN)
    return math::IsNaNOp::create(b, x);
  if (kind == CheckKind::Inf)
    return math::IsInfOp::create(b, x);
  Value finite = math::IsFiniteOp::create(b, x);
  return arith::XOrIOp::create(
      b, finite, arith::ConstantOp::create(b, b.getBoolAttr(true)));
}

static void expand(CheckOp check) {
  Location loc = check.getLoc();
  ImplicitLocOpBuilder b(loc, check);
  Type flag = b.getI1Type();
  auto map = MapOp::create(b, getRowType(flag), check.getInput());
  auto reduce = ReduceOp::create(b, flag, map.getResults(),
                                 check.getInitMutable().getAsOperandRange());

  Block *element = b.createBlock(&map.getElement(), {},
                                 getElementTypeOrSelf(check.getInput()), loc);
  YieldOp::create(b, testElement(b, check.getKind(), element->getArgument(0)));

  Block *combiner =
      b.createBlock(&reduce.getCombiner(), {}, {flag, flag}, {loc, loc});
  Value either = arith::OrIOp::create(b, combiner->getArgument(0),
                                      combiner->getArgument(1));
  YieldOp::create(b, either);

  check->replaceAllUsesWith(reduce);
  check.erase();
}

namespace {
struct ExpandChecksPass
    : mlir::tally::impl::ExpandChecksBase<ExpandChecksPass> {
  void runOnOperation() override { getOperation().walk(expand); }
};
} // namespace
