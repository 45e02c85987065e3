#include "compiler/lowering/Team.h"
#include "compiler/lowering/Joins.h"
#include "compiler/lowering/Peeling.h"
#include "compiler/lowering/Screening.h"
#include "compiler/lowering/Streams.h"
#include "compiler/lowering/SubtreeStack.h"

using namespace mlir;
using namespace mlir::tally;

/// With fewer lanes to a row, a group has too many rows to share memory.
static constexpr unsigned minLanesForSharedStack = 32;
/// Prefetching hides latency but costs bandwidth, so only a few groups do,
/// or all if there are at most twice as many.
static constexpr unsigned groupsThatPrefetch = 64;
/// Up to this size, a state is joined across threads without a loop.
static constexpr unsigned maxUnrolledStateBytes = 8;
/// The lanes that `tally.vote` asks.
static constexpr unsigned voters = 32;

unsigned mlir::tally::getSharedBytesPerWorker(const StateFields &state) {
  unsigned bytes = state.recordBytes;
  for (const Field &field : state.fields)
    if (field.encoding == Encoding::Widened)
      bytes += getByteWidth(field.getEncodedType()) - getByteWidth(field.type);
  for (const Field &field : state.getOrdered())
    bytes += stackLevels * getByteWidth(field.type);
  return bytes;
}

Team::Team(GroupFunction &function, GroupShape shape, unsigned lanes)
    : function(function), b(function.b), shape(shape), lanes(lanes),
      worker(b.bitAnd(IdOp::create(b, Unit::Worker), shape.teamWorkers - 1)),
      isFirstLane(b.equal(b.bitAnd(IdOp::create(b, Unit::Lane),
                                   int64_t(lanes - 1) * shape.rowLanes),
                          0)) {}

bool Team::actsAsOne() const {
  return shape.rowSlots * shape.rowLanes == 1 &&
         (lanes == 1 || lanes == voters);
}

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

/// Each lane asks for another cache line, or for the first unless `isWanted`.
void Team::prefetch(ArrayRef<Array> inputs, ScheduleAttr schedule, Value start,
                    Value end, Value isWanted) {
  if (lanes == 1 || schedule.getPrefetch() == 0)
    return;
  Type i32 = b.getI32Type();
  Value lane = b.resize(IdOp::create(b, Unit::Lane), i32);
  if (isWanted)
    lane = b.select(isWanted, lane, 0);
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
  Type i32 = b.getI32Type();
  Value groups = b.resize(function.query(Size::Chunks), i32);
  Value asking = b.select(b.less(groups, 2 * groupsThatPrefetch + 1), groups,
                          groupsThatPrefetch);
  prefetch(inputs, schedule, b.add(begin, b.mul(worker, span)), count,
           b.less(b.resize(IdOp::create(b, Unit::Group), i32), asking));
}

/// Takes a whole step from `start` if it can, and else an edge. Gives the
/// state, then the number of elements in that layout.
Values Team::emitNextStep(Source source, ScheduleAttr schedule, Value start,
                          Value end, Value count) {
  auto withSize = [&](const SplitState &state, Value size) {
    Values results = unsplit(source.state, state);
    results.push_back(size);
    return results;
  };
  auto emitEdge = [&] {
    if (source.isRow())
      prefetch(source.inputs, schedule, start, end);
    return withSize(emitStep(function, source, schedule.getEdge(), start, end),
                    b.word(1 << schedule.getEdge().size()));
  };
  // There are few states to merge, so smaller code matters more.
  if (!source.isRow())
    return emitEdge();

  ArrayRef<Role> layout = schedule.getStep();
  source.endsOften |= schedule.getEdge().size() < layout.size();
  Value size = b.word(1 << layout.size());
  Value fits = b.compare(arith::CmpIPredicate::ule, size, b.sub(end, start));
  source.mayLoadWords = lanes > 1 && source.outputs.empty() &&
                        llvm::any_of(source.inputs, [&](const Array &input) {
                          return input.suitsWords(getRun(layout));
                        });
  // Words reach past both ends of a step, so edges take the row's ends.
  if (source.mayLoadWords) {
    fits = b.bitAnd(fits, b.compare(arith::CmpIPredicate::uge, start, size));
    fits = b.bitAnd(
        fits, b.less(b.add(size, bytesPastWords - 1), b.sub(count, start)));
  }
  if (!schedule.getFinite() || !actsAsOne() || !canAssumeFinite(source, layout))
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

/// Where a worker's whole steps can begin, so that those which store past the
/// cache fill its lines. Null if they must begin at `begin`.
static Value findLineStart(CodeBuilder &b, const Source &source, Value begin,
                           Value end) {
  auto assumesAlignment = [](const Array &array) {
    return array.getWidestAccess() > 1;
  };
  if (source.outputs.empty() || source.state.isOrdered() ||
      llvm::any_of(llvm::concat<const Array>(source.inputs, source.outputs),
                   assumesAlignment))
    return {};
  Value head = source.outputs.front().from(b, begin).countBeforeBypass(b);
  return head ? b.min(b.add(begin, head), end) : Value();
}

Values Team::emitWorker(const Source &source, ScheduleAttr schedule,
                        Value begin, Value end, Value count) {
  if (actsAsOne() && canScreen(source, schedule))
    return emitScreenedRange(function, source, schedule, begin, end);
  SubtreeStack stack(function, source, allocateStack(source.state));
  Values carried = getEmptyState(b, source.state, shape.rowSlots);
  carried.push_back(begin);
  Value lineStart = lanes == 1 && schedule.getBypass() != 0
                        ? findLineStart(b, source, begin, end)
                        : Value();
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.less(now.back(), end); },
      [&](ValueRange now) {
        Value start = now.back();
        Value place =
            schedule.getStreams() > 1 && !source.state.isOrdered()
                ? dealToStreams(b, schedule.getStreams(),
                                schedule.getStep().size(),
                                lineStart ? lineStart : begin, end, start)
                : start;
        Value limit = lineStart
                          ? b.select(b.less(start, lineStart), lineStart, end)
                          : end;
        Values step = emitNextStep(source, schedule, place, limit, count);
        Value next = b.add(start, step.pop_back_val());
        if (lineStart)
          next = b.min(next, limit);
        SplitState state = split(source.state, step);
        state.unordered = source.state.joinUnordered(
            b, split(source.state, now.drop_back()).unordered, state.unordered);
        if (source.state.isOrdered()) {
          // Often a worker has one step, which needs no stack.
          Value hasMore = b.less(next, end);
          Value hasOthers = b.bitOr(hasMore, b.notEqual(start, begin));
          state.ordered =
              b.when(b.bitAnd(isFirstLane, hasOthers), state.ordered, [&] {
                return stack.push(state.ordered, b.sub(start, begin),
                                  b.sub(next, begin), hasMore);
              });
        }
        Values results = unsplit(source.state, state);
        results.push_back(next);
        return results;
      });
  carried.pop_back();
  return carried;
}

/// All spans move up to aligned addresses, and the first worker also takes what
/// that leaves.
Values Team::emitPeeledWorker(const Source &source, ScheduleAttr schedule,
                              Value begin, Value span, Value count) {
  PeeledRow row(b, source, count);
  Value left = b.sub(count, row.head);
  Values state = emitWorker(row.rest, schedule, begin,
                            b.min(b.add(begin, span), left), left);
  return b.when(
      b.bitAnd(b.equal(begin, 0), b.notEqual(row.head, 0)), state, [&] {
        SmallVector<Role> layout(llvm::Log2_32(lanes), Role::Lane);
        return source.state.joinUnordered(
            b, state,
            emitStep(function, source, layout, begin, row.head).unordered);
      });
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

/// Joins each thread's state with that of the thread `distance` on. From a
/// worker's distance up, a lane stands for each worker.
Values Team::joinAtDistance(const Source &source, const ThreadStates &states,
                            ValueRange fields, Value distance) {
  StateFields state = source.state.forMerging();
  Type i32 = b.getI32Type();
  Value lane = b.resize(IdOp::create(b, Unit::Lane), i32);
  Value isInWorker = b.less(distance, lanes);
  Value shift = b.select(isInWorker, b.integer(i32, 0), llvm::Log2_32(lanes));
  Value partner = b.bitXor(lane, b.shr(distance, shift));
  SplitState mine = split(state, fields);
  SplitState theirs =
      split(state, llvm::map_to_vector(fields, [&](Value field) -> Value {
              return ReadLaneOp::create(b, field, partner);
            }));
  mine.unordered = state.joinUnordered(b, mine.unordered, theirs.unordered);
  if (state.isOrdered()) {
    Value holder = b.select(isInWorker, b.add(getThread(), distance),
                            b.mul(partner, lanes));
    Value isPresent = b.bitAnd(
        b.less(holder, states.end),
        b.compare(arith::CmpIPredicate::uge, distance, states.spacing));
    mine.ordered = b.selectEach(isPresent,
                                emitOrderedJoin(function, source.sweep, state,
                                                mine.ordered, theirs.ordered),
                                mine.ordered);
  }
  return unsplit(state, mine);
}

/// The combiner is emitted once.
Values Team::joinThreadsInLoop(const Source &source,
                               const ThreadStates &states) {
  Type i32 = b.getI32Type();
  Value threads = b.integer(i32, int64_t(lanes) * shape.teamWorkers);
  // If a next stage may need the result, every worker takes it, which saves a
  // second barrier.
  Value limit =
      function.takesWholeRows()
          ? threads
          : b.min(states.end, b.select(b.equal(worker, 0), threads, lanes + 1));

  Values carried = states.fields;
  carried.push_back(source.state.getUnordered().empty() ? states.spacing
                                                        : b.integer(i32, 1));
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.less(now.back(), limit); },
      [&](ValueRange now) {
        Value distance = now.back();
        Values fields = b.when(b.equal(distance, lanes), now.drop_back(), [&] {
          return passToLanes(source.state, now.drop_back());
        });
        Values results = joinAtDistance(source, states, fields, distance);
        results.push_back(b.shl(distance, 1));
        return results;
      });
  carried.pop_back();
  return carried;
}

static bool isFlag(const Field &field) {
  using enum vector::CombiningKind;
  return field.type.isInteger(1) &&
         (field.anyOrder == OR || field.anyOrder == AND);
}

/// One vote joins a flag of all the lanes.
static Values joinFlags(CodeBuilder &b, const StateFields &state,
                        Values flags) {
  for (auto [field, flag] : llvm::zip_equal(state.fields, flags)) {
    Value mask = VoteOp::create(b, flag);
    flag = field.anyOrder == vector::CombiningKind::OR ? b.notEqual(mask, 0)
                                                       : b.equal(mask, -1);
  }
  return flags;
}

Values Team::joinThreadsUnrolled(const Source &source,
                                 const ThreadStates &states) {
  auto joinAtDistances = [&](Values fields, unsigned from, unsigned to) {
    // A sweep that writes is measurably slower with votes.
    if (actsAsOne() && source.outputs.empty() &&
        llvm::all_of(source.state.fields, isFlag))
      return joinFlags(b, source.state, fields);
    for (unsigned distance = from; distance < to; distance *= 2)
      fields = joinAtDistance(source, states, fields,
                              b.integer(b.getI32Type(), distance));
    return fields;
  };
  Value isInLanes = source.state.getUnordered().empty()
                        ? b.less(states.spacing, lanes)
                        : b.integer(b.getI1Type(), 1);
  Values fields = b.when(isInLanes, states.fields, [&] {
    return joinAtDistances(states.fields, 1, lanes);
  });
  auto joinWorkers = [&](const Values &passed) {
    return joinAtDistances(passed, lanes, lanes * shape.teamWorkers);
  };
  if (function.takesWholeRows())
    return joinWorkers(passToLanes(source.state, fields));
  Value hasSeveral = b.compare(arith::CmpIPredicate::ugt, states.end, lanes);
  return b.when(hasSeveral, fields, [&] {
    Values passed = passToLanes(source.state, fields);
    return b.when(b.equal(worker, 0), passed,
                  [&] { return joinWorkers(passed); });
  });
}

Values Team::joinThreads(const Source &source, ThreadStates states) {
  Source encoded = source;
  encoded.state = source.state.withExtremesEncoded();
  for (auto [field, inJoins, value] :
       llvm::zip(source.state.fields, encoded.state.fields, states.fields))
    if (field.type != inJoins.type)
      value = field.encode(b, value);
  Values joined = source.state.recordBytes > maxUnrolledStateBytes
                      ? joinThreadsInLoop(encoded, states)
                      : joinThreadsUnrolled(encoded, states);
  for (auto [field, value] : llvm::zip(source.state.fields, joined))
    if (field.type != value.getType())
      value = field.decode(b, value, {});
  return joined;
}

ThreadStates Team::reduceSpans(const Source &source, ScheduleAttr schedule,
                               Value begin, Value span, Value count,
                               Value spans) {
  Value mine = b.add(begin, b.mul(worker, span));
  Values fields = source.mayPeel && lanes == voters
                      ? emitPeeledWorker(source, schedule, mine, span, count)
                      : emitWorker(source, schedule, mine,
                                   b.min(b.add(mine, span), count), count);
  Type i32 = b.getI32Type();
  return {fields, b.integer(i32, lanes),
          b.mul(b.resize(b.min(spans, shape.teamWorkers), i32), lanes)};
}

Values Team::reduceRange(const Source &source, ScheduleAttr schedule,
                         Value begin, Value span, Value count) {
  Value spans =
      b.shr(b.add(b.sub(count, begin), b.sub(span, 1)), b.lowestBit(span));
  ThreadStates states =
      reduceSpans(source, schedule, begin, span, count, spans);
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
