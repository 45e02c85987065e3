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

void Window::emit(GroupFunction &function, unsigned weight, Order order,
                  function_ref<void(Window &)> body) {
  CodeBuilder &b = function.b;
  Value first = b.mul(IdOp::create(b, Unit::Group), function.getShape().teams);
  Value number = b.add(first, Value(IdOp::create(b, Unit::Worker)));
  Value windows = function.query(Size::Windows);
  b.when(b.less(number, windows), [&] {
    if (order == Order::Backwards)
      number = b.sub(b.sub(windows, 1), number);
    Window window(function, weight, number);
    body(window);
  });
}

void Window::forEachLongRow(GroupFunction &function, unsigned weight,
                            GroupVisitor visit) {
  CodeBuilder &b = function.b;
  Window window(function, weight, b.word(0));
  b.whileTrue(
      Value(IdOp::create(b, Unit::Group)),
      [&](ValueRange now) {
        return b.less(now[0], function.query(Fact::Rows));
      },
      [&](ValueRange now) -> Values {
        Piece piece = window.loadPiece(now[0]);
        b.when(piece.isLong, [&] { visit(window, piece); });
        return {b.add(now[0], function.query(Size::RowGroups))};
      });
}

void Window::forLastLongRow(GroupFunction &function, unsigned weight,
                            GroupVisitor visit) {
  CodeBuilder &b = function.b;
  unsigned teams = function.getShape().teams;
  Value first = b.mul(IdOp::create(b, Unit::Group), teams);
  Value end = b.min(b.add(first, teams), function.query(Size::Windows));
  Window window(function, weight, b.sub(end, 1));
  window.recall();
  b.when(b.notEqual(window.end, 0), [&] {
    Piece piece = window.loadPiece(b.sub(window.end, 1));
    Value startsHere = b.less(window.getChunk(piece), b.sub(end, first));
    b.when(b.bitAnd(piece.isLong, startsHere), [&] { visit(window, piece); });
  });
}

Value Window::loadOffset(const Array &offsets, Value number) {
  bool isSigned = rows.getOffsets() && !rows.getOffsets().isUnsigned();
  return b.resize(offsets.load(b, number), b.getI64Type(), isSigned);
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
  Type i32 = b.getI32Type();
  Value zeros = math::CountLeadingZerosOp::create(b, b.bitOr(count, 1));
  Value topBit = b.bitXor(b.resize(zeros, i32), 63);
  auto passRows = [&](Value found, Value strideBits, Value limit) {
    Value probe = b.sub(b.add(found, b.shl(b.add(lane, 1), strideBits)), 1);
    Value isBefore = b.when(b.less(probe, count), b.zero(b.getI1Type()), [&] {
      Value start = clamp(loadOffset(function.operands.getOffsets(), probe));
      return Values{b.less(b.add(start, b.mul(probe, weight)), limit)};
    })[0];
    Value passed = lanes == 1
                       ? isBefore
                       : math::CtPopOp::create(b, VoteOp::create(b, isBefore));
    return b.add(found, b.shl(b.resize(passed, b.getI64Type()), strideBits));
  };

  Value zero = b.word(0), begin = b.shl(window, spanBits);
  Values found = b.whileTrue(
      {b.mul(b.div(topBit, radixBits), radixBits), zero, zero},
      [&](ValueRange now) { return b.less(now[0], 64); },
      [&](ValueRange now) -> Values {
        Value strideBits = b.resize(now[0], b.getI64Type());
        return {b.sub(now[0], radixBits), passRows(now[1], strideBits, begin),
                passRows(now[2], strideBits, b.add(begin, span))};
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

/// The start and the length of a row.
Values Window::loadBounds(Value number) {
  Array offsets = function.operands.getOffsets().from(b, number);
  Value start = loadOffset(offsets, b.word(0));
  return mendBounds(start, loadOffset(offsets, b.word(1)));
}

Values Window::mendBounds(Value start, Value stop) {
  Values bounds = {start, b.sub(stop, start)};
  if (rows.isList())
    return bounds;
  Value isWrong =
      b.bitOr(b.less(function.query(Fact::Count), stop), b.less(stop, start));
  return b.when(isWrong, bounds, [&]() -> Values {
    Type word = b.getI32Type();
    Array::at(b, function.query(Fact::Status), word, getByteWidth(word))
        .store(b, b.word(0), b.integer(word, 1));
    Value inside = clamp(start);
    return {inside, b.sub(b.max(clamp(stop), inside), inside)};
  });
}

Piece Window::loadPiece(Value number) {
  Values bounds = loadBounds(number);
  return makePiece(number, bounds[0], bounds[1]);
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
void Window::forEachChosen(Value isChosen, Value batch, Value start,
                           Value length, unsigned teamLanes, Visitor visit) {
  Type i32 = b.getI32Type(), i64 = b.getI64Type();
  if (teamLanes == 1)
    return b.when(isChosen, [&] {
      visit(makePiece(b.add(batch, lane), start, b.resize(length, i64)));
    });

  Value thisLane = b.resize(lane, i32);
  Value teamStart = b.bitAnd(thisLane, -int64_t(teamLanes));
  Value teamMask = b.shl(
      b.integer(i32, llvm::maskTrailingOnes<uint32_t>(teamLanes)), teamStart);
  b.whileTrue(
      Value(VoteOp::create(b, isChosen)),
      [&](ValueRange now) { return b.notEqual(now[0], 0); },
      [&](ValueRange now) -> Values {
        Value ours = b.bitAnd(now[0], teamMask);
        Value isLive = b.notEqual(ours, 0);
        Value owner = b.bitXor(
            math::CountLeadingZerosOp::create(b, b.bitOr(ours, 1)), 31);
        Value itsStart = ReadLaneOp::create(b, start, owner);
        Value itsLength =
            b.select(isLive, ReadLaneOp::create(b, length, owner), 0);
        Piece taken = makePiece(b.add(batch, b.resize(owner, i64)), itsStart,
                                b.resize(itsLength, i64));
        if (teamLanes != lanes)
          taken.row.isLive = isLive;
        visit(taken);
        Value isLeft =
            b.bitAnd(b.notEqual(b.bitAnd(b.shr(now[0], thisLane), 1), 0),
                     b.notEqual(thisLane, owner));
        return {VoteOp::create(b, isLeft)};
      });
}

/// This runs for every 32 rows, however short, so it keeps to 32 bits where it
/// can.
void Window::forEachPieceInTiers(
    ArrayRef<LayoutAttr> tiers,
    function_ref<void(size_t, const Row &)> visitTier, Visitor visit) {
  Type i32 = b.getI32Type();
  Value begin = getFirstCandidate(), thisLane = b.resize(lane, i32);
  auto isCandidate = [&](Value batch) {
    return b.less(b.add(batch, lane), end);
  };
  // Offsets are loaded a round ahead, so that rows need not wait for them.
  auto loadOffsets = [&](Value batch) {
    return b.when(isCandidate(batch), {b.word(0), b.word(0)}, [&]() -> Values {
      Array offsets =
          function.operands.getOffsets().from(b, b.add(batch, lane));
      return {loadOffset(offsets, b.word(0)), loadOffset(offsets, b.word(1))};
    });
  };
  auto takeBatch = [&](Value batch, ValueRange offsets) {
    Values next = loadOffsets(b.add(batch, lanes));
    Values bounds = mendBounds(offsets[0], offsets[1]);
    Value length = b.resize(b.min(bounds[1], INT32_MAX), i32);
    // The row that began before this window is long, or has been done.
    Value isEarlier = b.bitAnd(b.less(batch, first), b.equal(thisLane, 0));
    Value size = b.select(b.bitXor(isEarlier, 1), length, INT32_MAX);
    Value isLeft = isCandidate(batch);
    for (size_t tier : llvm::seq(tiers.size())) {
      ArrayRef<Role> layout = tiers[tier].getRoles();
      Value fits = b.less(size, (1 << layout.size()) + 1);
      forEachChosen(b.bitAnd(isLeft, fits), batch, bounds[0], length,
                    countOf(layout, Role::Lane),
                    [&](const Piece &piece) { visitTier(tier, piece.row); });
      isLeft = b.bitAnd(isLeft, b.bitXor(fits, 1));
    }
    forEachChosen(isLeft, batch, bounds[0], bounds[1], lanes,
                  [&](const Piece &piece) {
                    b.when(isHere(piece), [&] { visit(piece); });
                  });
    return next;
  };
  b.forRange(begin, end, lanes, loadOffsets(begin), takeBatch);
}

/// A row of c chunks spans at least c - 1 windows, and c is at least 2.
Value Window::getFirstRecord(const Piece &piece) {
  return b.mul(getFirstWindow(piece.row.number, piece.row.start), 2);
}

Value Window::getChunk(const Piece &piece) {
  return b.shr(piece.begin, spanBits);
}

Value Window::countChunks(const Piece &piece) {
  return b.shr(b.add(piece.row.length, b.sub(span, 1)), spanBits);
}
