#include "compiler/lowering/Team.h"
#include "compiler/lowering/SubtreeStack.h"

using namespace mlir;
using namespace mlir::tally;

/// With fewer lanes to a row, a group has too many rows to share memory.
static constexpr unsigned minLanesForSharedStack = 32;

unsigned mlir::tally::getSharedBytesPerWorker(const StateFields &state) {
  unsigned bytes = state.recordBytes;
  for (const Field &field : state.getOrdered())
    bytes += stackLevels * getByteWidth(field.type);
  return bytes;
}

Team::Team(GroupFunction &function, unsigned lanes)
    : function(function), b(function.b), shape(function.getShape()),
      lanes(lanes),
      worker(b.bitAnd(IdOp::create(b, Unit::Worker), shape.teamWorkers - 1)),
      isFirstLane(b.equal(b.bitAnd(IdOp::create(b, Unit::Lane),
                                   int64_t(lanes - 1) * shape.rowLanes),
                          0)) {}

Arrays Team::allocateStack(const StateFields &state) {
  bool isShared =
      shape.rowSlots * shape.rowLanes == 1 && lanes >= minLanesForSharedStack;
  Arrays levels;
  for (const Field &field : state.getOrdered())
    levels.push_back(
        isShared
            ? Array::shared(b, field.type, shape.getWorkers() * stackLevels)
                  .from(b, b.mul(IdOp::create(b, Unit::Worker), stackLevels))
            : Array::local(function.getEntry(), b.getLoc(), field.type,
                           stackLevels, shape.rowSlots));
  return levels;
}

SplitState Team::emitWorker(const Source &source, ScheduleAttr schedule,
                            Value begin, Value end) {
  ArrayRef<Role> step = schedule.getStep(), edge = schedule.getEdge();
  auto countUnits = [&](Value position) {
    return b.shr(b.sub(position, begin), edge.size());
  };

  SubtreeStack stack(function, source, allocateStack(source.state));
  SplitState state;
  state.unordered = source.state.getUnorderedIdentities(b, shape.rowSlots);
  auto emitSteps = [&](ArrayRef<Role> layout, Value from, Value to,
                       Value stepEnd) {
    int64_t size = int64_t(1) << layout.size();
    state.unordered = b.forRange(
        from, to, size, state.unordered, [&](Value start, ValueRange totals) {
          SplitState part = emitStep(function, source, layout, start, stepEnd);
          if (source.state.isOrdered())
            b.when(isFirstLane, [&] {
              stack.push(part.ordered, countUnits(start),
                         countUnits(b.add(start, size)));
            });
          return source.state.joinUnordered(b, totals, part.unordered);
        });
  };

  // There are few states to merge, so smaller code matters more.
  Value edgeBegin = begin;
  if (source.isRow()) {
    edgeBegin = b.add(begin, b.bitAnd(b.sub(end, begin), -(1 << step.size())));
    emitSteps(step, begin, edgeBegin, {});
  }
  emitSteps(edge, edgeBegin, end, end);

  for (const Field &field : source.state.getOrdered())
    state.ordered.push_back(b.zero(withSlots(field.type, shape.rowSlots)));
  if (source.state.isOrdered())
    state.ordered =
        b.when(b.bitAnd(isFirstLane, b.less(begin, end)), state.ordered, [&] {
          return stack.collapse(countUnits(b.add(end, (1 << edge.size()) - 1)));
        });
  return state;
}

/// Joins the unordered fields of the team's first `count` lanes.
Values Team::joinLanes(const Source &source, SplitState state, unsigned count) {
  for (unsigned bit : llvm::seq(llvm::Log2_32(count)))
    state.unordered = source.state.joinUnordered(
        b, state.unordered,
        exchangeEach(b, state.unordered, function.getFirstLaneBit() + bit));
  return unsplit(source.state, state);
}

/// The workers' states are one more step, with a lane for each. If a next stage
/// may need the result, every worker takes it, which saves a second barrier.
Values Team::joinWorkers(const Source &source, ValueRange state, Value spans) {
  Value firstWorker = b.sub(IdOp::create(b, Unit::Worker), worker);
  Arrays slots;
  for (const Field &field : source.state.fields)
    slots.push_back(
        Array::shared(b, field.type, shape.getWorkers()).from(b, firstWorker));
  b.when(isFirstLane, [&] { storeEach(b, slots, worker, state); });
  BarrierOp::create(b);

  auto join = [&] {
    SmallVector<Role> layout(llvm::Log2_32(shape.teamWorkers), Role::Lane);
    SplitState joined =
        emitStep(function, Source::ofStates(source.sweep, source.state, slots),
                 layout, b.word(0), b.max(b.min(spans, shape.teamWorkers), 1));
    return joinLanes(source, joined, shape.teamWorkers);
  };
  return function.takesWholeRows() ? join()
                                   : b.when(b.equal(worker, 0), state, join);
}

Values Team::reduceRange(const Source &source, ScheduleAttr schedule,
                         Value begin, Value span, Value count) {
  Value mine = b.min(b.add(begin, b.mul(worker, span)), count);
  Values state = joinLanes(
      source,
      emitWorker(source, schedule, mine, b.min(b.add(mine, span), count)),
      lanes);
  if (shape.teamWorkers == 1 || state.empty())
    return state;
  Value spans =
      b.shr(b.add(b.sub(count, begin), b.sub(span, 1)), b.lowestBit(span));
  return joinWorkers(source, state, spans);
}

Values Team::reduceStep(Source source, ArrayRef<Role> layout, Value count) {
  source.mayBeEmpty = true;
  return joinLanes(source, emitStep(function, source, layout, b.word(0), count),
                   lanes);
}

Values Team::share(ValueRange state) {
  Values shared(state);
  Value lane = IdOp::create(b, Unit::Lane);
  for (unsigned bit : llvm::seq(llvm::Log2_32(lanes))) {
    unsigned laneBit = function.getFirstLaneBit() + bit;
    Values theirs = exchangeEach(b, shared, laneBit);
    shared = b.selectEach(b.notEqual(b.bitAnd(lane, 1 << laneBit), 0), theirs,
                          shared);
  }
  return shared;
}

void Team::whenLeader(function_ref<void()> body) {
  b.when(b.bitAnd(isFirstLane, b.equal(worker, 0)), body);
}

void Team::synchronize() {
  if (shape.teamWorkers > 1)
    BarrierOp::create(b);
  else
    share(isFirstLane);
}
