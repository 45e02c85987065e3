#include "compiler/lowering/Screening.h"
#include "compiler/lowering/GroupShape.h"
#include "compiler/lowering/Step.h"
#include "compiler/lowering/Streams.h"

using namespace mlir;
using namespace mlir::tally;

static ArrayRef<Role> getTrip(ScheduleAttr schedule) {
  return schedule.getStep().take_until(
      [](Role role) { return role == Role::Loop; });
}

bool mlir::tally::canScreen(const Source &source, ScheduleAttr schedule) {
  size_t tripBits = getTrip(schedule).size();
  return schedule.getScreen() && source.state.ranking &&
         source.outputs.empty() && tripBits >= lineBits &&
         tripBits <= schedule.getEdge().size();
}

/// Widening keeps floats in order, so it can wait for a trip's best.
static Value skipWidening(Value value, Region &body) {
  auto cast = value.getDefiningOp<CastOp>();
  if (!cast || cast.getSaturate() || isUniform(value, body))
    return value;
  Type from = cast.getInput().getType(), to = value.getType();
  bool widens =
      from.isFloat() && to.isFloat() && getBitWidth(from) < getBitWidth(to);
  return widens ? cast.getInput() : value;
}

/// The same elements, with a state of only their best value.
static Source withoutNumbers(Source source, const Ranking &ranking) {
  Region &body = source.sweep.getElement();
  source.screened = skipWidening(
      body.front().getTerminator()->getOperand(ranking.valueField), body);
  Type type = source.screened.getType();
  source.state.fields = {
      {.type = type,
       .anyOrder = ranking.getKind(),
       .encoding = type.isFloat() ? Encoding::OrderedBits : Encoding::Plain}};
  source.state.ranking.reset();
  return source;
}

/// Gives the start of the trip that holds the best element, or `begin` if there
/// are no trips. The combiner decides, since it has ties that bits do not.
static Value findBestTrip(FunctionBuilder &function, const Source &source,
                          ScheduleAttr schedule, Value begin, Value end) {
  CodeBuilder &b = function.b;
  const Ranking &ranking = *source.state.ranking;
  Source values = withoutNumbers(source, ranking);
  ArrayRef<Role> trip = getTrip(schedule);
  int64_t size = int64_t(1) << trip.size();
  auto makePair = [&](Value value, Value number) {
    if (value.getType() != ranking.valueType)
      value = CastOp::create(b, ranking.valueType, value);
    Values pair = {number};
    pair.insert(pair.begin() + ranking.valueField, value);
    return pair;
  };

  // A trip goes by its second element's offset, since the worst value has 0.
  Values best = makePair(values.state.getUnorderedIdentities(b)[0], b.word(0));
  best =
      b.forRange(begin, end, size, best, [&](Value position, ValueRange now) {
        Value start = schedule.getStreams() == 1
                          ? position
                          : dealToStreams(b, schedule.getStreams(), trip.size(),
                                          begin, end, position);
        Value value = emitStep(function, values, trip, start).unordered[0];
        return emitOrderedJoin(function, source.sweep, source.state, now,
                               makePair(value, b.add(b.sub(start, begin), 1)));
      });
  return b.add(begin, b.bitAnd(best[1 - ranking.valueField], -size));
}

Values mlir::tally::emitScreenedRange(FunctionBuilder &function,
                                      const Source &source,
                                      ScheduleAttr schedule, Value begin,
                                      Value end) {
  CodeBuilder &b = function.b;
  int64_t tripSize = int64_t(1) << getTrip(schedule).size();
  Value length = b.sub(b.max(begin, end), begin);
  Value exceedsEdge = b.compare(arith::CmpIPredicate::ugt, length,
                                1 << schedule.getEdge().size());
  Value rest =
      b.add(begin, b.select(exceedsEdge, b.bitAnd(length, -tripSize), 0));
  Value best = findBestTrip(function, source, schedule, begin, rest);

  // One edge takes the best trip and then the rest, so it is emitted once.
  Values carried = getEmptyState(b, source.state);
  carried.push_back(best);
  carried = b.whileTrue(
      carried, [&](ValueRange now) { return b.less(now.back(), end); },
      [&](ValueRange now) {
        Value start = now.back(), isTrip = b.less(start, rest);
        Values pair = emitStep(function, source, schedule.getEdge(), start,
                               b.select(isTrip, b.add(start, tripSize), end))
                          .ordered;
        Values next = b.selectEach(
            b.equal(start, best), pair,
            emitOrderedJoin(function, source.sweep, source.state,
                            now.drop_back(), pair, /*ascending=*/true));
        next.push_back(b.select(isTrip, rest, end));
        return next;
      });
  carried.pop_back();
  return carried;
}
