#include "compiler/lowering/Team.h"
#include "compiler/lowering/SubtreeStack.h"

using namespace mlir;
using namespace mlir::tally;

/// With fewer lanes to a row, a group has too many rows to share memory.
static constexpr unsigned minLanesForSharedStack = 32;
/// The lanes that `tally.vote` asks.
static constexpr unsigned voters = 32;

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

/// Each lane asks for another cache line.
void Team::prefetch(ArrayRef<Array> inputs, ScheduleAttr schedule, Value start,
                    Value end) {
  if (lanes == 1 || schedule.getPrefetch() == 0)
    return;
  Type i32 = b.getI32Type();
  Value lane = b.resize(IdOp::create(b, Unit::Lane), i32);
  Value last = b.sub(b.max(end, 1), 1);
  for (const Array &input : inputs) {
    unsigned share =
        schedule.getPrefetch() / lanes / getByteWidth(input.getElement());
    Value offset = b.resize(b.mul(lane, share), b.getI64Type());
    input.prefetch(b, b.min(b.add(start, offset), last), 1, 0);
  }
}

void Team::prefetchSpans(ArrayRef<Array> inputs, ScheduleAttr schedule,
                         Value begin, Value span, Value count) {
  prefetch(inputs, schedule, b.add(begin, b.mul(worker, span)), count);
}

/// Takes a whole step from `start` if it can, and else an edge. Gives the
/// state, then the number of elements in that layout.
Values Team::emitNextStep(const Source &source, ScheduleAttr schedule,
                          Value start, Value end) {
  auto withSize = [&](const SplitState &state, Value size) {
    Values results = unsplit(source.state, state);
    results.push_back(size);
    return results;
  };
  auto emitEdge = [&] {
    if (source.isRow() && source.state.isOrdered())
      prefetch(source.inputs, schedule, start, end);
    return withSize(emitStep(function, source, schedule.getEdge(), start, end),
                    b.word(1 << schedule.getEdge().size()));
  };
  // There are few states to merge, so smaller code matters more.
  if (!source.isRow())
    return emitEdge();

  ArrayRef<Role> layout = schedule.getStep();
  Value size = b.word(1 << layout.size());
  Value fits = b.compare(arith::CmpIPredicate::ule, size, b.sub(end, start));
  if (!schedule.getFinite() || !source.outputs.empty() ||
      shape.rowSlots * shape.rowLanes > 1 || (lanes != 1 && lanes != voters))
    return b.choose(
        fits,
        [&] {
          return withSize(emitStep(function, source, layout, start), size);
        },
        emitEdge);

  // Edges finish a step that they have begun.
  if (schedule.getEdge().size() < layout.size())
    fits = b.bitAnd(fits, b.equal(b.bitAnd(start, b.sub(size, 1)), 0));
  Values untried = getEmptyState(b, source.state, shape.rowSlots);
  untried.push_back(b.word(0));
  Values tried = b.when(fits, untried, [&] {
    auto [state, isRight] = emitFiniteStep(function, source, layout, start);
    return withSize(state, b.select(isRight, size, 0));
  });
  return b.when(b.equal(tried.back(), 0), tried, emitEdge);
}

Values Team::emitWorker(const Source &source, ScheduleAttr schedule,
                        Value begin, Value end) {
  auto countUnits = [&](Value position) {
    return b.shr(b.sub(position, begin), schedule.getEdge().size());
  };
  SubtreeStack stack(function, source, allocateStack(source.state));
  Values carried = getEmptyState(b, source.state, shape.rowSlots);
  carried.push_back(begin);
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.less(now.back(), end); },
      [&](ValueRange now) {
        Value start = now.back();
        Values step = emitNextStep(source, schedule, start, end);
        Value next = b.add(start, step.pop_back_val());
        SplitState state = split(source.state, step);
        state.unordered = source.state.joinUnordered(
            b, split(source.state, now.drop_back()).unordered, state.unordered);
        if (source.state.isOrdered())
          state.ordered = b.when(isFirstLane, state.ordered, [&] {
            return stack.push(state.ordered, countUnits(start),
                              countUnits(next),
                              b.compare(arith::CmpIPredicate::uge, next, end));
          });
        Values results = unsplit(source.state, state);
        results.push_back(next);
        return results;
      });
  carried.pop_back();
  return carried;
}

/// Joins the unordered fields of the team's lanes.
Values Team::joinLanes(const Source &source, SplitState state) {
  for (unsigned bit : llvm::seq(llvm::Log2_32(lanes)))
    state.unordered = source.state.joinUnordered(
        b, state.unordered,
        exchangeEach(b, state.unordered, function.getFirstLaneBit() + bit));
  return unsplit(source.state, state);
}

Value Team::getThread() {
  Value lane = IdOp::create(b, Unit::Lane);
  return b.resize(b.add(b.mul(worker, lanes), lane), b.getI32Type());
}

/// Gives lane i of every worker what the first lane of worker i has.
Values Team::passToLanes(const StateFields &state, ValueRange fields) {
  Value firstWorker = b.sub(IdOp::create(b, Unit::Worker), worker);
  Arrays slots;
  for (const Field &field : state.fields)
    slots.push_back(
        Array::shared(b, field.type, shape.getWorkers()).from(b, firstWorker));
  b.when(isFirstLane, [&] { storeEach(b, slots, worker, fields); });
  BarrierOp::create(b);
  return loadEach(b, slots,
                  b.bitAnd(IdOp::create(b, Unit::Lane), shape.teamWorkers - 1));
}

/// One loop doubles the distance between partners, so that the combiner is
/// emitted once. When the distance reaches a worker, a lane stands for each.
Values Team::joinThreads(const Source &source, const ThreadStates &states) {
  StateFields state = source.state.forMerging();
  Type i32 = b.getI32Type();
  Value lane = b.resize(IdOp::create(b, Unit::Lane), i32);
  Value threads = b.integer(i32, int64_t(lanes) * shape.teamWorkers);
  // If a next stage may need the result, every worker takes it, which saves a
  // second barrier.
  Value limit =
      function.takesWholeRows()
          ? threads
          : b.min(states.end, b.select(b.equal(worker, 0), threads, lanes + 1));

  Values carried = states.fields;
  carried.push_back(state.getUnordered().empty() ? states.spacing
                                                 : b.integer(i32, 1));
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.less(now.back(), limit); },
      [&](ValueRange now) {
        Value distance = now.back();
        Values fields = b.when(b.equal(distance, lanes), now.drop_back(), [&] {
          return passToLanes(state, now.drop_back());
        });
        Value shift = b.select(b.less(distance, lanes), b.integer(i32, 0),
                               llvm::Log2_32(lanes));
        Value partner = b.bitXor(lane, b.shr(distance, shift));
        SplitState mine = split(state, fields);
        SplitState theirs =
            split(state, llvm::map_to_vector(fields, [&](Value field) -> Value {
                    return ReadLaneOp::create(b, field, partner);
                  }));
        mine.unordered =
            state.joinUnordered(b, mine.unordered, theirs.unordered);
        if (state.isOrdered()) {
          Value holder =
              b.select(b.less(distance, lanes), b.add(getThread(), distance),
                       b.mul(partner, lanes));
          Value isPresent = b.bitAnd(
              b.less(holder, states.end),
              b.compare(arith::CmpIPredicate::uge, distance, states.spacing));
          mine.ordered =
              b.selectEach(isPresent,
                           emitOrderedJoin(function, source.sweep, state,
                                           mine.ordered, theirs.ordered),
                           mine.ordered);
        }
        Values results = unsplit(state, mine);
        results.push_back(b.shl(distance, 1));
        return results;
      });
  carried.pop_back();
  return carried;
}

ThreadStates Team::reduceSpans(const Source &source, ScheduleAttr schedule,
                               Value begin, Value span, Value count) {
  Value mine = b.add(begin, b.mul(worker, span));
  Values fields =
      emitWorker(source, schedule, mine, b.min(b.add(mine, span), count));
  Value spans = b.min(
      b.shr(b.add(b.sub(count, begin), b.sub(span, 1)), b.lowestBit(span)),
      shape.teamWorkers);
  Type i32 = b.getI32Type();
  return {fields, b.integer(i32, lanes), b.mul(b.resize(spans, i32), lanes)};
}

Values Team::reduceRange(const Source &source, ScheduleAttr schedule,
                         Value begin, Value span, Value count) {
  ThreadStates states = reduceSpans(source, schedule, begin, span, count);
  if (shape.teamWorkers > 1 && !states.fields.empty())
    return joinThreads(source, states);
  return joinLanes(source, split(source.state, states.fields));
}

Values Team::reduceStep(Source source, ArrayRef<Role> layout, Value count) {
  source.mayBeEmpty = true;
  return joinLanes(source,
                   emitStep(function, source, layout, b.word(0), count));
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
