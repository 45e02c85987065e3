#include "compiler/lowering/Plans.h"

using namespace mlir;
using namespace mlir::tally;

PlanBuilder::PlanBuilder(ProgramOp program, PlanKind kind)
    : b(program.getLoc(), program.getCode()) {
  b.createBlock(&PlanOp::create(b, kind).getBodyRegion());
  guard = usedBytes = scratchBytes = b.word(0);
}

Value PlanBuilder::query(Fact fact, unsigned position) {
  Value &value = facts[{fact, position}];
  if (!value)
    value = QueryOp::create(b, fact,
                            fact >= Fact::ArgumentAddress
                                ? b.getI32IntegerAttr(position)
                                : IntegerAttr());
  return value;
}

Value PlanBuilder::allocate(Value bytes) {
  Value address = b.add(query(Fact::Scratch), usedBytes);
  usedBytes = b.bitAnd(b.add(b.add(usedBytes, bytes), 7), -8);
  scratchBytes = b.max(scratchBytes, usedBytes);
  return address;
}

void PlanBuilder::withTemporaries(function_ref<void()> body) {
  Value before = usedBytes;
  body();
  usedBytes = before;
}

void PlanBuilder::requireAtMost(Value a, Value limit) {
  guard = b.bitOr(guard, b.bitAnd(ceilDiv(a, limit), -2));
}

Value PlanBuilder::ceilDiv(Value a, Value divisor) {
  return arith::CeilDivUIOp::create(b, a, divisor);
}

Value PlanBuilder::getSpan(Value count, Value workers, unsigned least) {
  return b.max(CeilPowerOfTwoOp::create(b, ceilDiv(count, workers)), least);
}

void PlanBuilder::launch(const Entry &entry, Value groups, const Words &words) {
  Values arguments;
  for (auto [what, position] : entry.queries)
    arguments.push_back(words.contains(what)
                            ? words.at(what)
                            : query(std::get<Fact>(what), position));
  auto function = SymbolRefAttr::get(b.getStringAttr(ProgramOp::codeName),
                                     FlatSymbolRefAttr::get(entry.name));
  LaunchOp::create(b, function, arguments, groups, entry.threads);
}

void PlanBuilder::finish() {
  Block *body = RequireOp::create(b, guard, scratchBytes)->getBlock();
  // The runtime evaluates every term at every call.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (op.getNumResults() != 0 && op.use_empty())
      op.erase();
}

unsigned mlir::tally::getLeastSpan(ScheduleAttr schedule) {
  return std::max(schedule.getGrain(), 1U << schedule.getStep().size());
}
