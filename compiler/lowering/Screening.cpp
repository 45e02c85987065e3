#include "compiler/lowering/Screening.h"
#include "compiler/lowering/Float8.h"
#include "compiler/lowering/GroupShape.h"
#include "compiler/lowering/Joins.h"
#include "compiler/lowering/Step.h"
#include "compiler/lowering/Streams.h"

using namespace mlir;
using namespace mlir::tally;

/// The neighbouring elements that one lane takes at once.
static ArrayRef<Role> getTrip(ScheduleAttr schedule) {
  return schedule.getStep().take_until(
      [](Role role) { return role == Role::Loop || role == Role::Lane; });
}

bool mlir::tally::canScreen(const Source &source, ScheduleAttr schedule) {
  size_t tripBits = getTrip(schedule).size();
  unsigned lanes = countOf(schedule.getStep(), Role::Lane);
  return schedule.getScreen() && source.state.ranking &&
         source.outputs.empty() &&
         (lanes == 1
              ? tripBits >= lineBits && tripBits <= schedule.getEdge().size()
              : 1U << tripBits <= lanes);
}

namespace {

class Screen {
public:
  Screen(FunctionBuilder &function, const Source &source, ScheduleAttr schedule)
      : function(function), b(function.b), source(source), schedule(schedule),
        ranking(*source.state.ranking), trip(getTrip(schedule)),
        tripSize(int64_t(1) << trip.size()),
        lanes(countOf(schedule.getStep(), Role::Lane)),
        tripsAtOnce(lanes == 1
                        ? 1
                        : countOf(schedule.getStep(), Role::Unroll) / tripSize),
        turnSize(tripSize * lanes * tripsAtOnce), values(withoutNumbers()) {}

  Values emit(Value begin, Value end) {
    Value length = b.sub(b.max(begin, end), begin);
    Value screened = b.bitAnd(length, -turnSize);
    // One lane takes an edge in any case.
    if (lanes == 1)
      screened = b.select(b.less(b.word(getEdgeSize()), length), screened, 0);
    Value rest = b.add(begin, screened);
    Value best = findBestTrip(begin, rest);
    if (lanes == 1)
      return takeEdges(getEmptyState(b, source.state), best, best, rest, end);

    SmallVector<Role> acrossLanes(llvm::Log2_32(lanes), Role::Lane);
    // A trip may end within one of the row's granules.
    Source ofTrip = source;
    ofTrip.granule = 1;
    Values pair =
        b.when(b.less(begin, rest), getEmptyState(b, source.state), [&] {
          return emitStep(function, ofTrip, acrossLanes, best,
                          b.add(best, tripSize))
              .ordered;
        });
    return takeEdges(pair, rest, begin, rest, end);
  }

private:
  int64_t getEdgeSize() const {
    return int64_t(1) << schedule.getEdge().size();
  }

  /// Widening keeps floats in order, so it can wait for a trip's best. But a
  /// lane can compare fp8 only once it is wide.
  Value skipWidening(Value value, Region &body) const {
    auto cast = value.getDefiningOp<CastOp>();
    if (!cast || cast.getSaturate() || isUniform(value, body))
      return value;
    Type from = cast.getInput().getType(), to = value.getType();
    bool widens =
        from.isFloat() && to.isFloat() && getBitWidth(from) < getBitWidth(to);
    return widens && (lanes == 1 || !isFloat8(from)) ? cast.getInput() : value;
  }

  /// The same elements, with a state of only their best value.
  Source withoutNumbers() const {
    Source plain = source;
    Region &body = plain.sweep.getElement();
    plain.screened = skipWidening(
        body.front().getTerminator()->getOperand(ranking.valueField), body);
    Type type = plain.screened.getType();
    bool needsBits = lanes == 1 ? type.isFloat() : type.isF64();
    plain.state.fields = {
        {.type = type,
         .anyOrder = ranking.getKind(),
         .encoding = needsBits ? Encoding::OrderedBits : Encoding::Plain}};
    plain.state.ranking.reset();
    return plain;
  }

  Values makePair(Value value, Value number) {
    if (value.getType() != ranking.valueType)
      value = CastOp::create(b, ranking.valueType, value);
    Values pair = {number};
    pair.insert(pair.begin() + ranking.valueField, value);
    return pair;
  }

  Values join(ValueRange lhs, ValueRange rhs, bool ascending) {
    return emitOrderedJoin(function, source.sweep, source.state, lhs, rhs,
                           ascending);
  }

  /// The best of the trips that a lane takes at once, from `start`. Its number
  /// counts from `first`.
  Values screenTurn(Value start, Value first) {
    Values best;
    for (int64_t offset = 0; offset < turnSize; offset += tripSize * lanes) {
      Values pair = makePair(
          emitStep(function, values, trip, b.add(start, offset)).unordered[0],
          b.integer(b.getI32Type(), offset));
      best = best.empty() ? pair : join(best, pair, /*ascending=*/true);
    }
    Value &number = best[1 - ranking.valueField];
    number = b.add(first, b.resize(number, b.getI64Type()));
    return best;
  }

  /// Gives the start of the trip that holds the best element, or `begin` if
  /// there are no trips. The combiner decides, since it has ties that bits do
  /// not.
  Value findBestTrip(Value begin, Value end) {
    bool hasStreams = lanes == 1 && schedule.getStreams() > 1;
    Values worst =
        makePair(values.state.getUnorderedIdentities(b)[0], b.word(0));
    Values best = b.forRange(
        begin, end, turnSize, worst, [&](Value start, ValueRange now) {
          if (hasStreams)
            start = dealToStreams(b, schedule.getStreams(), trip.size(), begin,
                                  end, start);
          if (lanes > 1)
            start = b.add(start, b.mul(IdOp::create(b, Unit::Lane), tripSize));
          // The worst value has the number 0, so a trip's is one more.
          return join(now, screenTurn(start, b.add(b.sub(start, begin), 1)),
                      /*ascending=*/!hasStreams);
        });
    for (unsigned bit : llvm::seq(llvm::Log2_32(lanes)))
      best = join(best, exchangeEach(b, best, bit), /*ascending=*/false);
    Value offset = b.sub(b.max(best[1 - ranking.valueField], 1), 1);
    return b.add(begin, offset);
  }

  /// Joins the edges from `start` to `pair`, which is of nothing if they start
  /// at `first`. Before `rest`, an edge takes one trip and then skips to there,
  /// so that the two uses share their code.
  Values takeEdges(Values pair, Value start, Value first, Value rest,
                   Value end) {
    pair.push_back(start);
    pair = b.whileTrue(
        pair, [&](ValueRange now) { return b.less(now.back(), end); },
        [&](ValueRange now) {
          Value from = now.back(), isTrip = b.less(from, rest);
          Values edge = emitStep(function, source, schedule.getEdge(), from,
                                 b.select(isTrip, b.add(from, tripSize), end))
                            .ordered;
          Values next =
              b.selectEach(b.equal(from, first), edge,
                           join(now.drop_back(), edge, /*ascending=*/true));
          next.push_back(b.select(isTrip, rest, b.add(from, getEdgeSize())));
          return next;
        });
    pair.pop_back();
    return pair;
  }

  FunctionBuilder &function;
  CodeBuilder &b;
  const Source &source;
  ScheduleAttr schedule;
  const Ranking &ranking;
  ArrayRef<Role> trip;
  int64_t tripSize;
  unsigned lanes;
  int64_t tripsAtOnce;
  /// What all the lanes take at once.
  int64_t turnSize;
  Source values;
};

} // namespace

Values mlir::tally::emitScreenedRange(FunctionBuilder &function,
                                      const Source &source,
                                      ScheduleAttr schedule, Value begin,
                                      Value end) {
  return Screen(function, source, schedule).emit(begin, end);
}
