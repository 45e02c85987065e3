#include "compiler/lowering/Windows.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tally;

Window::Window(GroupFunction &function, unsigned weight, Value window)
    : function(function), b(function.b),
      rows(function.getKernel().getRowsOrFlat()), weight(weight),
      lanes(function.getShape().getLanes()), window(window),
      span(function.query(Size::Span)), spanBits(b.lowestBit(span)),
      lane(IdOp::create(b, Unit::Lane)) {}

void Window::emit(GroupFunction &function, unsigned weight,
                  function_ref<void(Window &)> body) {
  CodeBuilder &b = function.b;
  Value first = b.mul(IdOp::create(b, Unit::Group), function.getShape().teams);
  Value number = b.add(first, Value(IdOp::create(b, Unit::Worker)));
  b.when(b.less(number, function.query(Size::Windows)), [&] {
    Window window(function, weight, number);
    body(window);
  });
}

Value Window::loadOffset(Value number) {
  bool isSigned = rows.getOffsets() && !rows.getOffsets().isUnsigned();
  return b.resize(function.operands.getOffsets().load(b, number),
                  b.getI64Type(), isSigned);
}

/// A user's offsets may be anything. Those of a list are the runtime's.
Value Window::clamp(Value offset) {
  if (rows.isList())
    return offset;
  if (!rows.getOffsets().isUnsigned())
    offset = arith::MaxSIOp::create(b, offset, b.word(0));
  return b.min(offset, function.query(Fact::Count));
}

Value Window::getFirstWindow(Value number, Value start) {
  return b.shr(b.add(start, b.mul(number, weight)), spanBits);
}

static Array getWindowEnds(GroupFunction &function) {
  CodeBuilder &b = function.b;
  return Array::at(b, function.query(Size::WindowEnds), b.getI64Type(),
                   sizeof(uint64_t));
}

/// Each round, every lane probes a row. Even if the offsets are out of order,
/// neighbouring windows agree on where they meet, so no row is passed over.
void Window::search() {
  Value count = function.query(Fact::Rows);
  unsigned radixBits = std::max(1U, llvm::Log2_32(lanes));
  Value topBit =
      b.sub(b.word(63),
            Value(math::CountLeadingZerosOp::create(b, b.bitOr(count, 1))));
  Value stride = b.shl(b.word(1), b.mul(b.div(topBit, radixBits), radixBits));

  auto advance = [&](Value found, Value stride, Value limit) {
    Value probe = b.sub(b.add(found, b.mul(b.add(lane, 1), stride)), 1);
    Value start = clamp(loadOffset(b.min(probe, count)));
    Value isBefore = b.bitAnd(b.less(probe, count),
                              b.less(getFirstWindow(probe, start), limit));
    Value passed = lanes == 1
                       ? isBefore
                       : math::CtPopOp::create(b, VoteOp::create(b, isBefore));
    return b.add(found, b.mul(b.resize(passed, b.getI64Type()), stride));
  };
  Value zero = b.word(0);
  Values found = b.whileTrue(
      {stride, zero, zero},
      [&](ValueRange now) { return b.notEqual(now[0], 0); },
      [&](ValueRange now) -> Values {
        return {b.shr(now[0], radixBits), advance(now[1], now[0], window),
                advance(now[2], now[0], b.add(window, 1))};
      });
  first = found[1];
  end = found[2];
  b.when(b.equal(lane, 0),
         [&] { getWindowEnds(function).store(b, window, end); });
}

void Window::recall() {
  Array ends = getWindowEnds(function);
  end = ends.load(b, window);
  Value before = ends.load(b, b.sub(b.max(window, 1), 1));
  first = b.select(b.notEqual(window, 0), before, 0);
}

Piece Window::makePiece(Value number, Value start, Value length) {
  Row row{.number = number, .start = start, .length = length};
  Value firstWindow = getFirstWindow(number, start);
  if (rows.getKind() != RowKind::List) {
    row.coordinates = {number};
    row.record = firstWindow;
  }
  return {row, b.shl(b.sub(window, firstWindow), spanBits),
          b.less(span, length)};
}

Piece Window::findPiece(Value number, Value rawStart, Value rawEnd) {
  if (rows.isList())
    return makePiece(number, rawStart, b.sub(rawEnd, rawStart));
  Value isWrong = b.bitOr(b.less(function.query(Fact::Count), rawEnd),
                          b.less(rawEnd, rawStart));
  b.when(isWrong, [&] {
    Type word = b.getI32Type();
    Array::at(b, function.query(Fact::Status), word, getByteWidth(word))
        .store(b, b.word(0), b.integer(word, 1));
  });
  Value start = clamp(rawStart);
  return makePiece(number, start, b.sub(b.max(clamp(rawEnd), start), start));
}

Piece Window::loadPiece(Value number) {
  Value start = loadOffset(number);
  return findPiece(number, start, loadOffset(b.add(number, 1)));
}

Value Window::isHere(const Piece &piece) {
  return b.bitOr(b.equal(piece.begin, 0),
                 b.less(piece.begin, piece.row.length));
}

/// The row before the first may reach into the window.
Value Window::getFirstCandidate() { return b.sub(b.max(first, 1), 1); }

void Window::forEachPiece(Visitor visit) {
  b.forRange(getFirstCandidate(), end, 1, {}, [&](Value number, ValueRange) {
    Piece piece = loadPiece(number);
    b.when(isHere(piece), [&] { visit(piece); });
    return Values();
  });
}

/// Only the first and the last candidate can be long.
void Window::forEachChunk(Visitor visit) {
  b.whileTrue(
      getFirstCandidate(), [&](ValueRange now) { return b.less(now[0], end); },
      [&](ValueRange now) -> Values {
        Piece piece = loadPiece(now[0]);
        b.when(b.bitAnd(piece.isLong, isHere(piece)), [&] { visit(piece); });
        return {b.max(b.add(now[0], 1), b.sub(end, 1))};
      });
}

void Window::forLongRow(Visitor visit) {
  b.when(b.less(first, end), [&] {
    Piece piece = loadPiece(b.sub(end, 1));
    b.when(b.bitAnd(piece.isLong, b.equal(piece.begin, 0)),
           [&] { visit(piece); });
  });
}

/// Each team takes, one by one, the chosen rows of its own lanes. One that has
/// run out keeps in step on an empty row.
void Window::forEachChosen(Value isChosen, const Piece &piece,
                           unsigned teamLanes, Visitor visit) {
  if (teamLanes == 1)
    return b.when(isChosen, [&] { visit(piece); });

  Type i32 = b.getI32Type();
  Value thisLane = b.resize(lane, i32);
  Value teamStart = b.bitAnd(thisLane, -int64_t(teamLanes));
  Value firstNumber = b.sub(piece.row.number, lane);
  b.whileTrue(
      Value(VoteOp::create(b, isChosen)),
      [&](ValueRange now) { return b.notEqual(now[0], 0); },
      [&](ValueRange now) -> Values {
        Value ours = b.bitAnd(b.shr(now[0], teamStart),
                              llvm::maskTrailingOnes<uint32_t>(teamLanes));
        Value owner =
            b.add(teamStart, b.bitAnd(b.lowestBit(ours), teamLanes - 1));
        Value start = ReadLaneOp::create(b, piece.row.start, owner);
        Value length = ReadLaneOp::create(b, piece.row.length, owner);
        Value number = b.add(firstNumber, b.resize(owner, b.getI64Type()));
        if (teamLanes == lanes) {
          visit(makePiece(number, start, length));
          return {b.bitAnd(now[0], b.sub(now[0], 1))};
        }
        Value isLive = b.notEqual(ours, 0);
        Piece taken = makePiece(b.select(isLive, number, firstNumber), start,
                                b.select(isLive, length, 0));
        taken.row.isLive = isLive;
        visit(taken);
        Value done = VoteOp::create(b, b.equal(thisLane, owner));
        return {b.bitAnd(now[0], b.bitXor(done, -1))};
      });
}

void Window::forEachPieceInTiers(
    ArrayRef<LayoutAttr> tiers,
    function_ref<void(size_t, const Row &)> visitTier, Visitor visit) {
  // Offsets are loaded a round ahead, so that rows need not wait for them.
  Value last = b.sub(b.max(end, 1), 1), count = function.query(Fact::Rows);
  auto loadOffsets = [&](Value batch) -> Values {
    Value number = b.min(b.add(batch, lane), last);
    return {loadOffset(number), loadOffset(b.min(b.add(number, 1), count))};
  };
  Value begin = getFirstCandidate();
  b.forRange(
      begin, end, lanes, loadOffsets(begin), [&](Value batch, ValueRange now) {
        Values next = loadOffsets(b.add(batch, lanes));
        Value number = b.add(batch, lane);
        Piece piece = findPiece(number, now[0], now[1]);
        Value isLeft = b.bitAnd(b.less(number, end), isHere(piece));
        for (size_t tier : llvm::seq(tiers.size())) {
          ArrayRef<Role> layout = tiers[tier].getRoles();
          Value fits = b.less(piece.row.length, (1 << layout.size()) + 1);
          forEachChosen(b.bitAnd(isLeft, fits), piece,
                        countOf(layout, Role::Lane),
                        [&](const Piece &its) { visitTier(tier, its.row); });
          isLeft = b.bitAnd(isLeft, b.bitXor(fits, 1));
        }
        forEachChosen(isLeft, piece, lanes, visit);
        return next;
      });
}

/// A row of c chunks spans at least c - 1 windows, and c is at least 2.
Value Window::getRecord(const Piece &piece) {
  return b.add(window, getFirstWindow(piece.row.number, piece.row.start));
}
