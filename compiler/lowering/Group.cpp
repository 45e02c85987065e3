#include "compiler/lowering/Group.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tally;

/// Enough for 2^48 elements, which is all that an address reaches.
static constexpr unsigned stackLevels = 48 - leafBits;

unsigned mlir::tally::getSharedBytesPerWorker(const StateFields &state) {
  unsigned bytes = state.recordBytes;
  for (const Field &field : state.getOrdered())
    bytes += stackLevels * getByteWidth(field.type);
  return bytes;
}

static Arrays allocateShared(CodeBuilder &b, ArrayRef<Field> fields,
                             unsigned size) {
  Arrays arrays;
  for (const Field &field : fields)
    arrays.push_back(Array::shared(b, field.type, size));
  return arrays;
}

namespace {

/// Joins a worker's steps as the tree does, like a binary counter: after n
/// units, level k holds a finished subtree just if bit k of n is set.
class SubtreeStack {
public:
  SubtreeStack(GroupFunction &function, const Source &source, unsigned workers,
               Value worker)
      : function(function), b(function.b), source(source),
        levels(allocateShared(b, source.state.getOrdered(),
                              workers * stackLevels)),
        bottom(b.mul(worker, stackLevels)) {}

  /// Adds the state of the units from `before` up to `after`.
  void push(ValueRange state, Value before, Value after) {
    Values joined = joinLevels(state, b.bitAnd(before, b.bitXor(after, -1)));
    storeEach(b, levels, getLowestLevel(after), joined);
  }

  /// The state of all `count` units, of which there is at least one.
  Values collapse(Value count) {
    return joinLevels(loadEach(b, levels, getLowestLevel(count)),
                      dropLowestBit(count));
  }

private:
  Value getLowestLevel(Value bits) {
    return b.add(bottom, Value(math::CountTrailingZerosOp::create(b, bits)));
  }

  Value dropLowestBit(Value bits) { return b.bitAnd(bits, b.sub(bits, 1)); }

  /// Joins the levels in `mask` onto the left of `state`, the lowest first.
  Values joinLevels(ValueRange state, Value mask) {
    Values carried(state);
    carried.push_back(mask);
    carried = b.whileTrue(
        carried, [&](ValueRange now) { return b.notEqual(now.back(), 0); },
        [&](ValueRange now) {
          Values next = emitOrderedJoin(
              function, source.sweep, source.state,
              loadEach(b, levels, getLowestLevel(now.back())), now.drop_back(),
              /*ascending=*/true);
          next.push_back(dropLowestBit(now.back()));
          return next;
        });
    carried.pop_back();
    return carried;
  }

  GroupFunction &function;
  CodeBuilder &b;
  const Source &source;
  Arrays levels;
  Value bottom;
};

class GroupEmitter {
public:
  GroupEmitter(GroupFunction &function, const Source &source,
               ScheduleAttr schedule, Value count)
      : function(function), b(function.b), source(source), schedule(schedule),
        count(count), span(function.getSpan()),
        worker(IdOp::create(b, Unit::Worker)),
        isFirstLane(b.equal(IdOp::create(b, Unit::Lane), 0)),
        groupBegin(b.mul(IdOp::create(b, Unit::Group),
                         b.mul(span, schedule.getWorkers()))) {}

  void emit(function_ref<void(ValueRange)> consume) {
    SplitState state = emitWorker();
    if (source.state.fields.empty())
      return;
    joinUnorderedLanes(state, getLanes(schedule));
    auto finish = [&](const SplitState &joined) {
      b.when(isFirstLane, [&] { consume(unsplit(source.state, joined)); });
    };
    if (schedule.getWorkers() == 1)
      return finish(state);

    Arrays slots =
        allocateShared(b, source.state.fields, schedule.getWorkers());
    b.when(isFirstLane,
           [&] { storeEach(b, slots, worker, unsplit(source.state, state)); });
    BarrierOp::create(b);
    b.when(b.equal(worker, 0), [&] { finish(joinWorkers(slots)); });
  }

private:
  SplitState emitWorker() {
    Value begin = b.min(b.add(groupBegin, b.mul(worker, span)), count);
    Value end = b.min(b.add(begin, span), count);
    ArrayRef<Role> step = schedule.getStep(), edge = schedule.getEdge();
    auto countUnits = [&](Value position) {
      return b.shr(b.sub(position, begin), edge.size());
    };

    SubtreeStack stack(function, source, schedule.getWorkers(), worker);
    SplitState state;
    state.unordered = source.state.getUnorderedIdentities(b);
    auto emitSteps = [&](ArrayRef<Role> layout, Value from, Value to,
                         Value stepEnd) {
      int64_t size = int64_t(1) << layout.size();
      state.unordered = b.forRange(
          from, to, size, state.unordered, [&](Value start, ValueRange totals) {
            SplitState part =
                emitStep(function, source, layout, start, stepEnd);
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
      edgeBegin =
          b.add(begin, b.bitAnd(b.sub(end, begin), -(1 << step.size())));
      emitSteps(step, begin, edgeBegin, {});
    }
    emitSteps(edge, edgeBegin, end, end);

    for (const Field &field : source.state.getOrdered())
      state.ordered.push_back(b.zero(field.type));
    if (source.state.isOrdered())
      state.ordered =
          b.when(b.bitAnd(isFirstLane, b.less(begin, end)), state.ordered, [&] {
            return stack.collapse(
                countUnits(b.add(end, (1 << edge.size()) - 1)));
          });
    return state;
  }

  void joinUnorderedLanes(SplitState &state, unsigned lanes) {
    for (unsigned laneBit : llvm::seq(llvm::Log2_32(lanes))) {
      Values theirs =
          llvm::map_to_vector(state.unordered, [&](Value value) -> Value {
            return ExchangeOp::create(b, value, laneBit);
          });
      state.unordered = source.state.joinUnordered(b, state.unordered, theirs);
    }
  }

  /// The workers' states are one more step, with a lane for each.
  SplitState joinWorkers(const Arrays &slots) {
    unsigned workers = schedule.getWorkers();
    SmallVector<Role> layout(llvm::Log2_32(workers), Role::Lane);
    Value spans = b.shr(b.add(b.sub(count, groupBegin), b.sub(span, 1)),
                        Value(math::CountTrailingZerosOp::create(b, span)));
    SplitState state =
        emitStep(function, Source::ofStates(source.sweep, slots), layout,
                 b.word(0), b.max(b.min(spans, workers), 1));
    joinUnorderedLanes(state, workers);
    return state;
  }

  GroupFunction &function;
  CodeBuilder &b;
  const Source &source;
  ScheduleAttr schedule;
  Value count, span, worker, isFirstLane, groupBegin;
};

} // namespace

void mlir::tally::emitGroup(GroupFunction &function, const Source &source,
                            ScheduleAttr schedule, Value count,
                            function_ref<void(ValueRange)> consume) {
  GroupEmitter(function, source, schedule, count).emit(consume);
}
