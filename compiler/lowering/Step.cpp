// A step computes its elements, and joins on its bits in the tree's order. This
// file has the loops among those bits; Joins.cpp has the others.

#include "compiler/lowering/Step.h"
#include "compiler/lowering/Element.h"
#include "compiler/lowering/GroupShape.h"
#include "compiler/lowering/Joins.h"
#include "compiler/lowering/TripBuffer.h"
#include "compiler/lowering/Witness.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr unsigned maxRecalledBits = 3;

static SmallVector<unsigned> getJoinOrder(const Source &source, unsigned bits) {
  if (source.isRow() && source.state.isOrdered())
    return getTreeOrder(bits);
  return llvm::to_vector_of<unsigned>(llvm::seq(bits));
}

/// Within a step, a ranked pair is one unordered field if it fits a key.
static Source withKey(Source source) {
  if (!source.state.isKeyed())
    source.state.ranking.reset();
  if (const std::optional<Ranking> &ranking = source.state.ranking)
    source.state.fields = {
        {.type = IntegerType::get(source.sweep.getContext(), 32),
         .anyOrder = ranking->getKind()}};
  return source;
}

namespace {

class StepEmitter {
public:
  StepEmitter(FunctionBuilder &function, const Source &given,
              ArrayRef<Role> layout, Value start, Value end)
      : function(function), b(function.b), source(withKey(given)),
        layout(layout), order(getJoinOrder(source, layout.size())),
        slots(countOf(layout, Role::Vector)), rowSlots(function.getRowSlots()),
        access(b, source, layout, start, {}, rowSlots),
        witness(b, source.sweep, source.state),
        held(function, source, layout, access) {
    if (end)
      access.remaining = b.resize(b.min(b.sub(end, start), 1 << layout.size()),
                                  b.getI32Type());
    if (source.isRow())
      stepStart = b.add(source.first, start);
  }

  SplitState emit() {
    for (const Field &field : source.state.getUnordered())
      unordered.push_back(field.getEncodedIdentity(b, slots * rowSlots));
    if (source.assumesFinite)
      unordered.push_back(witness.start(slots));
    if (!access.isGuarded() && TripBuffer::isUsed(source, layout))
      takeTripsInStreams();
    joinBits(order.size(), b.integer(b.getI32Type(), 0));

    SplitState result;
    for (auto [field, value] :
         llvm::zip(source.state.getOrdered(), held.registers[0]))
      result.ordered.push_back(field.decode(b, value, stepStart));
    for (auto [field, value] :
         llvm::zip(source.state.getUnordered(), unordered)) {
      Value joined =
          field.flagOf ? b.notEqual(unordered[*field.flagOf], -1) : value;
      if (slots > 1)
        joined = vector::ReductionOp::create(b, field.getEncodedKind(), joined);
      result.unordered.push_back(field.decode(
          b, joined, getEncodingBase(b, source, field, stepStart)));
    }
    if (const std::optional<Ranking> &ranking = source.state.ranking)
      return {
          ranking->splitKey(b, held.joinKeys(result.unordered[0]), stepStart),
          {}};
    return result;
  }

  /// After `emit`: whether all that it assumed to be finite was so. If it was,
  /// this makes the step's stores.
  Value confirmFinite() {
    Value isWrong = witness.sawFault(unordered.back(), held.registers[0]);
    Value isRight =
        b.equal(held.hasLanes() ? VoteOp::create(b, isWrong) : isWrong, 0);
    if (!source.outputs.empty())
      b.when(isRight, storeResults);
    return isRight;
  }

private:
  /// Masks are slow, and few of a row's vectors need them.
  bool branchesAroundMasks() const {
    return access.isGuarded() && slots > 1 && source.endsOften;
  }

  /// Leaves `held` joined on the first `count` bits of the order. `offset`
  /// holds the bits that enclosing loops have chosen.
  void joinBits(unsigned count, Value offset) {
    unsigned joined = count;
    while (joined > 0 && layout[order[joined - 1]] != Role::Loop)
      --joined;
    ArrayRef<unsigned> rest = ArrayRef(order).slice(joined, count - joined);
    if (joined == 0)
      return buffer ? recallTrips(rest, offset) : takeTrip(rest, offset);
    if (countsUpInAnyOrder())
      return takeTripsInOrder();
    if (unsigned bits = getCountedBits(joined))
      joinInCountingLoop(joined - bits, bits, offset);
    else
      joinInLoop(joined - 1, offset);
    joinWithoutLoops(rest, offset);
  }

  /// What the innermost loop does.
  void takeTrip(ArrayRef<unsigned> bits, Value offset) {
    Values before = unordered;
    auto take = [&](Value remaining) {
      llvm::SaveAndRestore guarded(access.remaining, remaining);
      unordered = before;
      held.registers.clear();
      computeElements(offset);
      joinWithoutLoops(bits, offset);
      Values results = unordered;
      results.append(held.flatten());
      return results;
    };
    if (!branchesAroundMasks()) {
      take(access.remaining);
      return;
    }
    Value last = b.add(offset, access.getOffsets().back() + slots - 1);
    Values results = b.choose(
        access.isPresent(last), [&] { return take({}); },
        [&] { return take(access.remaining); });
    unordered = ValueRange(results).take_front(unordered.size());
    held.refill(ValueRange(results).drop_front(unordered.size()));
  }

  /// Whether the loops have nothing to join, and take neighbouring trips.
  bool countsUpInAnyOrder() const {
    auto isLoop = [](Role role) { return role == Role::Loop; };
    return branchesAroundMasks() && !source.state.isOrdered() &&
           llvm::all_of(ArrayRef(layout).drop_until(isLoop), isLoop);
  }

  /// One loop over the whole trips, then the part of one that is left.
  void takeTripsInOrder() {
    int64_t trip = int64_t(slots) * access.getOffsets().size();
    Value rest = b.bitAnd(access.remaining, -trip);
    auto take = [&](Value offset, ValueRange before, Value remaining) {
      llvm::SaveAndRestore guarded(access.remaining, remaining);
      unordered = before;
      computeElements(offset);
      return unordered;
    };
    Values carried = unordered;
    carried.push_back(b.zero(rest.getType()));
    carried = b.whileTrue(
        carried, [&](ValueRange now) { return b.less(now.back(), rest); },
        [&](ValueRange now) {
          Values next = take(now.back(), now.drop_back(), {});
          next.push_back(b.add(now.back(), trip));
          return next;
        });
    carried.pop_back();
    unordered = b.when(access.isPresent(rest), carried,
                       [&] { return take(rest, carried, access.remaining); });
  }

  /// Leaves the loops only to join what is in `buffer`. That is little work for
  /// a trip, so the lowest are unrolled.
  void takeTripsInStreams() {
    buffer.emplace(function, source, layout);
    ArrayRef<unsigned> bits = ArrayRef(order).take_until(
        [&](unsigned bit) { return layout[bit] == Role::Loop; });
    Values carried = {b.integer(b.getI32Type(), 0)};
    carried.append(unordered);
    carried = b.repeat(carried, [&](ValueRange now) {
      unordered = now.drop_front();
      Value offset = buffer->getOffset(now.front());
      takeTrip(bits, offset);
      buffer->store(offset, held.registers);
      Values next = {b.add(now.front(), 1)};
      next.append(unordered);
      return std::pair(b.less(next.front(), 1 << buffer->loopBits), next);
    });
    unordered = ValueRange(carried).drop_front();
    joinedInTrips = bits.size();
    std::fill_n(layout.begin() + buffer->tripBits,
                std::min(buffer->loopBits, maxRecalledBits), Role::Unroll);
  }

  void recallTrips(ArrayRef<unsigned> bits, Value offset) {
    held.registers =
        buffer->load(offset, 1U << std::min(buffer->loopBits, maxRecalledBits));
    joinWithoutLoops(bits.drop_front(joinedInTrips), offset);
  }

  void joinWithoutLoops(ArrayRef<unsigned> bits, Value offset) {
    if (!source.state.isOrdered())
      return;
    for (unsigned bit : bits)
      held.joinOn(bit, layout[bit], offset);
  }

  //===--------------------------------------------------------------------===//
  // Elements
  //===--------------------------------------------------------------------===//

  /// All loads come first: they are then in flight together, and an output that
  /// is an input does not hold them back.
  void computeElements(Value loopOffset) {
    Value laneOffset = held.addLaneBits(loopOffset);
    Value slotOffsets = access.addSlotNumbers(laneOffset, slots);
    ArrayRef<unsigned> offsets = access.getOffsets();
    access.prefetch(laneOffset);
    SmallVector<Values> inputs, outputs(source.outputs.size()), assumed;
    for (const Array &array : source.inputs)
      inputs.push_back(access.load(array, laneOffset));

    for (size_t i = 0; i < offsets.size(); ++i) {
      Value offset = b.add(slotOffsets, offsets[i]);
      Values values = llvm::map_to_vector(
          inputs, [&](const Values &input) { return input[i]; });
      if (source.isRow())
        values = emitElement(function, source, values, stepStart,
                             b.broadcast(offset, slots * rowSlots));
      else
        for (auto [field, value] : llvm::zip(source.state.fields, values))
          value = field.encode(b, value);
      for (auto [output, value] : llvm::zip(outputs, values))
        output.push_back(value);
      ArrayRef<Value> rest = ArrayRef(values).drop_front(outputs.size());
      size_t fields = source.state.fields.size();
      SplitState state = split(source.state, rest.take_front(fields));
      assumed.emplace_back(rest.drop_front(fields));
      held.registers[offsets[i]] = state.ordered;
      accumulate(state.unordered, slotOffsets, offsets[i]);
    }
    // This comes last, so that a target can first narrow neighbours together.
    if (source.assumesFinite)
      for (auto [offset, values] : llvm::zip_equal(offsets, assumed))
        unordered.back() =
            witness.add(unordered.back(), values, held.registers[offset]);
    storeResults = [this, outputs, laneOffset] {
      for (auto [array, values] : llvm::zip(source.outputs, outputs))
        access.store(array, laneOffset, values);
    };
    if (!source.assumesFinite)
      storeResults();
  }

  /// A repeated element differs from the last only in its number.
  bool ignoresRepeats(const Field &field) {
    using enum vector::CombiningKind;
    return access.repeatsLast() &&
           SweepOp(source.sweep).getElement().getOps<IndexOp>().empty() &&
           !llvm::is_contained({ADD, MUL, XOR}, *field.anyOrder);
  }

  void accumulate(ValueRange values, Value offset, unsigned further) {
    for (auto [field, total, value] :
         llvm::zip(source.state.getUnordered(), unordered, values)) {
      if (field.flagOf)
        continue;
      Value joined = vector::makeArithReduction(
          b, b.getLoc(), field.getEncodedKind(), total, value);
      bool isHarmless = !access.isGuarded() || ignoresRepeats(field);
      total = isHarmless
                  ? joined
                  : b.select(access.isPresent(offset, further), joined, total);
    }
  }

  //===--------------------------------------------------------------------===//
  // Loops
  //===--------------------------------------------------------------------===//

  /// A loop of two trips, which keeps the first trip's registers for the join.
  void joinInLoop(unsigned position, Value outerOffset) {
    unsigned bit = order[position];
    Value zero = b.integer(b.getI32Type(), 0);
    Values initial = {zero};
    initial.append(unordered);

    // The registers' types are known only once the body is built.
    auto body = std::make_unique<Block>();
    auto addArgument = [&](Value like) -> Value {
      return body->addArgument(like.getType(), b.getLoc());
    };
    OpBuilder::InsertPoint outside = b.saveInsertionPoint();
    b.setInsertionPointToStart(body.get());
    Value trip = addArgument(zero);
    unordered = llvm::map_to_vector(unordered, addArgument);
    joinBits(position, b.add(outerOffset, trip));

    Values current = held.flatten();
    Values passed = {trip};
    passed.append(unordered);
    passed.append(current);
    size_t carried = passed.size();
    passed.append(llvm::map_to_vector(current, addArgument));
    Value again = b.equal(trip, 0);
    if (access.isGuarded())
      again = b.bitAnd(again, access.isPresent(b.add(outerOffset, 1 << bit)));
    scf::ConditionOp::create(b, again, passed);

    b.restoreInsertionPoint(outside);
    for (Value value : current)
      initial.push_back(b.zero(value.getType()));
    auto loop = scf::WhileOp::create(b, ValueRange(passed).getTypes(), initial);
    loop.getBefore().push_back(body.release());
    Block *next = b.createBlock(&loop.getAfter(), {}, loop.getResultTypes(),
                                SmallVector(passed.size(), b.getLoc()));
    Values second(next->getArguments().take_front(carried));
    second[0] = b.integer(zero.getType(), 1 << bit);
    scf::YieldOp::create(b, second);
    b.setInsertionPointAfter(loop);

    ValueRange results = loop.getResults();
    unordered = results.slice(1, unordered.size());
    if (source.state.isOrdered())
      joinTrips(bit, results[0], results.take_back(current.size()),
                results.slice(carried - current.size(), current.size()),
                outerOffset);
  }

  /// Where a row ends within the first trip, that trip was also the last.
  void joinTrips(unsigned bit, Value lastTrip, ValueRange earlier,
                 ValueRange last, Value loopOffset) {
    if (branchesAroundMasks())
      return joinTripsOfVectors(bit, lastTrip, earlier, last, loopOffset);
    for (auto &[offset, state] : held.registers) {
      Values lhs = earlier.take_front(state.size());
      Values rhs = last.take_front(state.size());
      for (auto [field, left, right] :
           llvm::zip_equal(source.state.getOrdered(), lhs, rhs))
        if (held.isCommon(field))
          left = right;
      earlier = earlier.drop_front(state.size());
      last = last.drop_front(state.size());
      if (access.isGuarded())
        lhs = b.selectEach(b.equal(lastTrip, 0), rhs, lhs);
      state = held.join(bit, lhs, rhs, loopOffset, offset);
    }
  }

  /// Joins as if both trips were whole, and mends that where the row ends.
  void joinTripsOfVectors(unsigned bit, Value lastTrip, ValueRange earlier,
                          ValueRange last, Value loopOffset) {
    size_t fields = held.registers.begin()->second.size();
    unsigned slotsLeft = getSlots(last.front().getType());
    Values joined;
    for (size_t i = 0; i < last.size(); i += fields)
      joined.append(emitOrderedJoin(function, source.sweep, source.state,
                                    earlier.slice(i, fields),
                                    last.slice(i, fields), bit >= lineBits));

    Value second = b.add(loopOffset, 1 << bit);
    auto mend = [&] {
      Values mended;
      for (unsigned offset : llvm::make_first_range(held.registers)) {
        size_t i = mended.size();
        mended.append(b.selectEach(access.isPresent(access.addSlotNumbers(
                                       b.add(second, offset), slotsLeft)),
                                   ValueRange(joined).slice(i, fields),
                                   earlier.slice(i, fields)));
      }
      return mended;
    };
    Value end = b.add(second, held.registers.rbegin()->first + slotsLeft - 1);
    held.refill(b.choose(
        access.isPresent(end), [&] { return joined; },
        [&] { return b.when(b.notEqual(lastTrip, 0), last, mend); }));
  }

  /// An edge that is rare can trade speed for less code, if its innermost loops
  /// count up. Gives how many bits of the order before `count` do, or 0.
  unsigned getCountedBits(unsigned count) {
    auto isLoop = [&](unsigned bit) { return layout[bit] == Role::Loop; };
    ArrayRef<unsigned> run =
        ArrayRef(order).take_front(count).drop_until(isLoop);
    for (auto [i, bit] : llvm::enumerate(run))
      if (!isLoop(bit) || bit != run.front() + i)
        return 0;
    bool joinsInLanes =
        llvm::any_of(ArrayRef(order).take_front(count),
                     [&](unsigned bit) { return layout[bit] == Role::Lane; });
    return access.isGuarded() && held.hasLanes() && source.state.isOrdered() &&
                   !joinsInLanes && run.size() > 2
               ? run.size()
               : 0;
  }

  /// One loop for several bits. It keeps a state for each, as SubtreeStack
  /// does, and every trip joins all that has come so far.
  void joinInCountingLoop(unsigned position, unsigned bits, Value outerOffset) {
    unsigned lowest = order[position];
    Values carried = {b.zero(b.getI32Type())};
    carried.append(unordered);
    SmallVector<Field> fields = source.state.getOrdered();
    size_t states = access.getOffsets().size() >> position;
    for ([[maybe_unused]] size_t state : llvm::seq(states * (bits + 1)))
      for (const Field &field : fields)
        carried.push_back(b.zero(withSlots(field.getEncodedType(), rowSlots)));

    carried = b.repeat(carried, [&](ValueRange now) {
      Value trip = now.front();
      unordered = now.slice(1, unordered.size());
      joinBits(position, b.add(outerOffset, trip));
      Value nextTrip = b.add(trip, 1 << lowest);
      Values next = {nextTrip};
      next.append(unordered);
      for (unsigned bit : llvm::seq(lowest, lowest + bits)) {
        Value isSecond = b.notEqual(b.bitAnd(trip, 1 << bit), 0);
        Value pair = b.add(outerOffset, b.bitAnd(trip, -(2 << bit)));
        for (auto &[offset, state] : held.registers) {
          Values first = b.selectEach(
              isSecond, now.slice(next.size(), fields.size()), state);
          next.append(first);
          state = b.selectEach(
              isSecond, held.join(bit, first, state, pair, offset), first);
        }
      }
      next.append(held.flatten());
      return std::pair(b.bitAnd(b.less(nextTrip, 1 << (lowest + bits)),
                                access.isPresent(b.add(outerOffset, nextTrip))),
                       next);
    });

    unordered = ValueRange(carried).slice(1, unordered.size());
    held.refill(ValueRange(carried).take_back(states * fields.size()));
  }

  FunctionBuilder &function;
  CodeBuilder &b;
  const Source source;
  SmallVector<Role> layout;
  SmallVector<unsigned> order;
  Value stepStart;
  /// Of a vector, for elements or for rows. One of the two is 1.
  unsigned slots, rowSlots;
  StepAccess access;
  std::optional<TripBuffer> buffer;
  unsigned joinedInTrips = 0;

  /// If the source `assumesFinite`, the last is the trace of `witness`.
  Values unordered;
  Witness witness;
  HeldStates held;
  /// Those of the latest trip.
  std::function<void()> storeResults;
};

} // namespace

SplitState mlir::tally::emitStep(FunctionBuilder &function,
                                 const Source &source, ArrayRef<Role> layout,
                                 Value start, Value end) {
  return StepEmitter(function, source, layout, start, end).emit();
}

bool mlir::tally::canAssumeFinite(const Source &source, ArrayRef<Role> layout) {
  return source.outputs.empty() ||
         (!llvm::is_contained(layout, Role::Loop) &&
          SweepOp(source.sweep).getScheduleAttr().getBypass() == 0);
}

std::pair<SplitState, Value>
mlir::tally::emitFiniteStep(FunctionBuilder &function, Source source,
                            ArrayRef<Role> layout, Value start) {
  source.assumesFinite = true;
  StepEmitter emitter(function, source, layout, start, {});
  SplitState state = emitter.emit();
  return {state, emitter.confirmFinite()};
}
