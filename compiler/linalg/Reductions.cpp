#include "compiler/linalg/Reductions.h"
#include "compiler/linalg/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tally;
using namespace mlir::arith;
using Values = RowWriter::Values;

namespace {

/// An order on numbers.
struct Order {
  enum class Type : uint8_t { Float, Signed, Unsigned };
  Type type;
  bool greaterWins;
  /// Whether a number wins against an equal one that came earlier.
  bool laterWins;
  /// Otherwise a NaN neither wins nor loses.
  bool firstNaNWins = false;
};

/// `select(key wins against best, taken, accumulator)`.
struct Choice {
  Order order;
  Value key;
  BlockArgument best;
  Value taken;
};

class Reduction {
public:
  Reduction(RowWriter &writer, const LoopNest &nest)
      : writer(writer), b(writer.b), nest(nest) {
    carried.insert_range(nest.body->getArguments().drop_front(nest.inputCount));
    for (Operation &op : *nest.body)
      if (llvm::any_of(op.getOperands(),
                       [&](Value operand) { return isCarried(operand); }))
        carried.insert_range(op.getResults());
  }

  FailureOr<Value> convert(unsigned result) {
    if (std::optional<Values> terms = matchFold(result))
      return writeFold(result, *terms);
    if (std::optional<Choice> choice = matchChoice(result))
      if (tracksBest(*choice))
        return writeChoice(result, *choice);
    return nest.op->emitOpError("cannot have result ")
           << result
           << " computed in another order; a kernel reduces by add, multiply, "
              "and, or, xor, minimum or maximum, or by a select that keeps "
              "the best element under an ordered comparison";
  }

private:
  bool isCarried(Value value) const { return carried.contains(value); }

  std::optional<Values> matchFold(unsigned result) const;
  std::optional<Choice> matchChoice(unsigned result) const;
  unsigned getBestResult(const Choice &choice) const {
    return choice.best.getArgNumber() - nest.inputCount;
  }
  bool tracksBest(const Choice &choice) const;

  FailureOr<Value> writeFold(unsigned result, ValueRange terms);
  FailureOr<Value> writeChoice(unsigned result, const Choice &choice);
  Value dropAfterFirstNaN(Value keys);

  RowWriter &writer;
  ImplicitLocOpBuilder &b;
  const LoopNest &nest;
  /// What depends on an accumulator.
  DenseSet<Value> carried;
};

} // namespace

/// The terms of `accumulator op term op term...`, the last first.
std::optional<Values> Reduction::matchFold(unsigned result) const {
  Value value = nest.getYielded(result);
  Operation *last = value.getDefiningOp();
  if (!isa_and_present<AddFOp, MulFOp, MaximumFOp, MinimumFOp, MaxNumFOp,
                       MinNumFOp, AddIOp, MulIOp, AndIOp, OrIOp, XOrIOp,
                       MaxSIOp, MaxUIOp, MinSIOp, MinUIOp>(last))
    return std::nullopt;
  Values terms;
  while (value != nest.getAccumulator(result)) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getName() != last->getName() ||
        isCarried(op->getOperand(0)) == isCarried(op->getOperand(1)))
      return std::nullopt;
    bool isTermFirst = isCarried(op->getOperand(1));
    terms.push_back(op->getOperand(isTermFirst ? 0 : 1));
    value = op->getOperand(isTermFirst ? 1 : 0);
  }
  return terms;
}

FailureOr<Value> Reduction::writeFold(unsigned result, ValueRange terms) {
  Operation *op = nest.getYielded(result).getDefiningOp();
  auto join = [&](ValueRange operands) -> FailureOr<Values> {
    FailureOr<Value> total = operands.front();
    for (Value operand : operands.drop_front()) {
      total = convertScalarOp(b, op, {*total, operand});
      if (failed(total))
        return failure();
    }
    return Values{*total};
  };
  FailureOr<Values> rows =
      writer.evaluate(nest.body, terms, RowWriter::Wanted::Rows);
  if (succeeded(rows) && rows->size() > 1)
    rows = writer.map(Values(*rows), join);
  if (failed(rows))
    return failure();
  FailureOr<Values> state = writer.reduce(
      *rows, writer.converted.at(nest.getAccumulator(result)), join);
  return failed(state) ? FailureOr<Value>() : state->front();
}

/// The order in which the first operand wins, if the comparison gives `truth`.
static std::optional<Order> getOrder(Operation *comparison, bool truth) {
  using enum Order::Type;
  if (auto real = dyn_cast_if_present<CmpFOp>(comparison)) {
    // The opposite of an ordered predicate is unordered, and so the reverse.
    using enum CmpFPredicate;
    std::array predicates = {OLT, OLE, OGT, OGE};
    if (!truth)
      predicates = {UGE, UGT, ULE, ULT};
    for (auto [i, predicate] : llvm::enumerate(predicates))
      if (predicate == real.getPredicate())
        return Order{Float, i >= 2, i % 2 == 1};
  }
  if (auto integer = dyn_cast_if_present<CmpIOp>(comparison)) {
    using enum CmpIPredicate;
    std::array predicates = {slt, sle, sgt, sge, ult, ule, ugt, uge};
    CmpIPredicate own = integer.getPredicate();
    for (auto [i, predicate] : llvm::enumerate(predicates))
      if (predicate == (truth ? own : invertPredicate(own)))
        return Order{i < 4 ? Signed : Unsigned, i % 4 >= 2, i % 2 == 1};
  }
  return std::nullopt;
}

static Value writeComparison(ImplicitLocOpBuilder &b, Order order, Value later,
                             Value earlier) {
  if (!order.greaterWins)
    std::swap(later, earlier);
  if (order.type == Order::Type::Float)
    return CmpFOp::create(
        b, order.laterWins ? CmpFPredicate::OGE : CmpFPredicate::OGT, later,
        earlier);
  using enum CmpIPredicate;
  if (order.type == Order::Type::Signed)
    return CmpIOp::create(b, order.laterWins ? sge : sgt, later, earlier);
  return CmpIOp::create(b, order.laterWins ? uge : ugt, later, earlier);
}

static Value writeNot(ImplicitLocOpBuilder &b, Value truth) {
  return XOrIOp::create(b, truth, ConstantOp::create(b, b.getBoolAttr(true)));
}

/// Makes `wins` true if `first` is NaN, or else false if `second` is.
static Value overrideForNaN(ImplicitLocOpBuilder &b, Value wins, Value first,
                            Value second) {
  Value isNumber = writeNot(b, math::IsNaNOp::create(b, second));
  Value unlessSecond = AndIOp::create(b, wins, isNumber);
  return OrIOp::create(b, unlessSecond, math::IsNaNOp::create(b, first));
}

static Value writeWins(ImplicitLocOpBuilder &b, Order order, Value later,
                       Value earlier) {
  Value wins = writeComparison(b, order, later, earlier);
  if (!order.firstNaNWins)
    return wins;
  return writeNot(b, overrideForNaN(b, writeNot(b, wins), earlier, later));
}

/// In `comparison & (number is not NaN)`: those two.
static std::pair<Operation *, Value> matchNaNGuard(Value condition) {
  if (auto both = condition.getDefiningOp<AndIOp>())
    for (unsigned side : {0, 1})
      if (auto test = both->getOperand(side).getDefiningOp<CmpFOp>();
          test && test.getPredicate() == CmpFPredicate::ORD &&
          test.getLhs() == test.getRhs())
        return {both->getOperand(1 - side).getDefiningOp(), test.getLhs()};
  return {condition.getDefiningOp(), Value()};
}

std::optional<Choice> Reduction::matchChoice(unsigned result) const {
  auto select = nest.getYielded(result).getDefiningOp<SelectOp>();
  if (!select)
    return std::nullopt;
  Value taken = select.getTrueValue(), kept = select.getFalseValue();
  bool takesIfTrue = kept == nest.getAccumulator(result);
  if (!takesIfTrue)
    std::swap(taken, kept);
  auto [comparison, guarded] = matchNaNGuard(select.getCondition());
  if (guarded && (!takesIfTrue || !isa_and_present<CmpFOp>(comparison)))
    return std::nullopt;
  // A guard needs an unordered comparison, whose opposite is an ordered one.
  std::optional<Order> order = getOrder(comparison, takesIfTrue && !guarded);
  if (order && guarded)
    order = {order->type, !order->greaterWins, !order->laterWins,
             /*firstNaNWins=*/true};
  if (!order || kept != nest.getAccumulator(result) || isCarried(taken))
    return std::nullopt;
  Value key = comparison->getOperand(0), best = comparison->getOperand(1);
  if (isCarried(key)) {
    std::swap(key, best);
    order->greaterWins = !order->greaterWins;
  }
  if (isCarried(key) || !isCarried(best) || !isa<BlockArgument>(best) ||
      (guarded && guarded != best))
    return std::nullopt;
  return Choice{*order, key, cast<BlockArgument>(best), taken};
}

/// Whether `best` always holds the best key so far.
bool Reduction::tracksBest(const Choice &choice) const {
  unsigned result = getBestResult(choice);
  if (std::optional<Choice> own = matchChoice(result))
    return own->best == choice.best && own->key == choice.key &&
           own->taken == choice.key && own->order.type == choice.order.type &&
           own->order.greaterWins == choice.order.greaterWins &&
           own->order.firstNaNWins == choice.order.firstNaNWins;
  if (choice.order.firstNaNWins || matchFold(result) != Values{choice.key})
    return false;
  Operation *op = nest.getYielded(result).getDefiningOp();
  bool isMaximum = choice.order.greaterWins;
  switch (choice.order.type) {
  case Order::Type::Float:
    return isMaximum ? isa<MaximumFOp>(op) : isa<MinimumFOp>(op);
  case Order::Type::Signed:
    return isMaximum ? isa<MaxSIOp>(op) : isa<MinSIOp>(op);
  case Order::Type::Unsigned:
    return isMaximum ? isa<MaxUIOp>(op) : isa<MinUIOp>(op);
  }
  llvm_unreachable("every type is handled");
}

/// A running `maximumf` stays NaN once it meets one, and no later key wins.
Value Reduction::dropAfterFirstNaN(Value keys) {
  auto getBadIndex = [&](ValueRange key) {
    Value isNaN = math::IsNaNOp::create(b, key[0]);
    Value index = IndexOp::create(b);
    Value never = ConstantOp::create(b, b.getI64IntegerAttr(-1));
    return Values{SelectOp::create(b, isNaN, index, never)};
  };
  auto getLeast = [&](ValueRange indices) {
    return Values{MinUIOp::create(b, indices[0], indices[1])};
  };
  Value first =
      writer.reduce(*writer.map(keys, getBadIndex), {}, getLeast)->front();
  auto drop = [&](ValueRange key) {
    auto type = cast<FloatType>(key[0].getType());
    Value isEarlier =
        CmpIOp::create(b, CmpIPredicate::ult, IndexOp::create(b), first);
    Value nan = ConstantOp::create(
        b, b.getFloatAttr(type, APFloat::getQNaN(type.getFloatSemantics())));
    return Values{SelectOp::create(b, isEarlier, key[0], nan)};
  };
  return writer.map(keys, drop)->front();
}

/// Finds the element that wins against all others, and then tries it on `init`.
FailureOr<Value> Reduction::writeChoice(unsigned result, const Choice &choice) {
  if (!llvm::is_sorted(writer.axes.reducedBy.at(nest.op)))
    return nest.op->emitOpError("breaks ties in another order of the axes than "
                                "the function's first reduction has");
  FailureOr<Values> rows = writer.evaluate(
      nest.body, {choice.key, choice.taken}, RowWriter::Wanted::Rows);
  if (failed(rows))
    return failure();
  b.setLoc(nest.op->getLoc());
  enum { Key, Taken, Index, Fields };
  if (isa<MaximumFOp, MinimumFOp>(
          nest.getYielded(getBestResult(choice)).getDefiningOp()))
    (*rows)[Key] = dropAfterFirstNaN((*rows)[Key]);
  rows->push_back(
      writer.map({}, [&](ValueRange) { return Values{IndexOp::create(b)}; })
          ->front());

  // The tree's first operand does not hold all the lower indices.
  auto pickWinner = [&](ValueRange states) {
    ValueRange lhs = states.take_front(Fields), rhs = states.take_back(Fields);
    Value isLater =
        CmpIOp::create(b, CmpIPredicate::sgt, rhs[Index], lhs[Index]);
    Value winsIfLater = writeWins(b, choice.order, rhs[Key], lhs[Key]);
    Value winsIfEarlier =
        writeNot(b, writeWins(b, choice.order, lhs[Key], rhs[Key]));
    Value wins = SelectOp::create(b, isLater, winsIfLater, winsIfEarlier);
    if (choice.order.type == Order::Type::Float && !choice.order.firstNaNWins)
      wins = overrideForNaN(b, wins, lhs[Key], rhs[Key]);
    Values winner;
    for (auto [left, right] : llvm::zip(lhs, rhs))
      winner.push_back(SelectOp::create(b, wins, right, left));
    return winner;
  };
  Values winner = *writer.reduce(*rows, {}, pickWinner);

  Value length = LengthOp::create(b);
  Value exists = CmpIOp::create(b, CmpIPredicate::ne, length,
                                ConstantOp::create(b, b.getI64IntegerAttr(0)));
  Value wins =
      writeWins(b, choice.order, winner[Key], writer.converted.at(choice.best));
  return SelectOp::create(b, AndIOp::create(b, exists, wins), winner[Taken],
                          writer.converted.at(nest.getAccumulator(result)))
      .getResult();
}

FailureOr<Value> mlir::tally::convertReduction(RowWriter &writer,
                                               const LoopNest &nest,
                                               unsigned result) {
  return Reduction(writer, nest).convert(result);
}
