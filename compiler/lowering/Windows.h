// Deals rows of different lengths to workers, evenly by elements.
//
// Lay the rows end to end, each a little longer than it is, since a row costs
// something even if it is empty. Cut that line into windows of Span. A worker
// takes the rows that start in its window. A row that is longer than a window
// is cut, from its own start, into chunks of Span, and a worker takes only the
// chunks that start in its window: at most two.

#ifndef TALLY_COMPILER_LOWERING_WINDOWS_H
#define TALLY_COMPILER_LOWERING_WINDOWS_H

#include "compiler/lowering/GroupFunction.h"

namespace mlir::tally {

/// The part of a row that a worker takes.
struct Piece {
  Row row;
  /// The piece's first element.
  Value begin;
  /// Whether the row is cut into chunks.
  Value isLong;
};

/// One worker's window.
class Window {
public:
  enum class Order : uint8_t { Forwards, Backwards };

  /// Runs `body` unless the worker is past the last window.
  static void emit(GroupFunction &function, unsigned weight, Order order,
                   function_ref<void(Window &)> body);

  /// In these, all of a group's workers have the same long row, whole. The
  /// window serves only to find its records.
  using GroupVisitor = function_ref<void(Window &, const Piece &)>;
  /// For a launch with no windows of its own, whose groups take turns at rows.
  static void forEachLongRow(GroupFunction &function, unsigned weight,
                             GroupVisitor visit);
  /// The last row that starts in the group's windows, if it is long.
  static void forLastLongRow(GroupFunction &function, unsigned weight,
                             GroupVisitor visit);

  /// Finds the rows that start here, and writes down where they end.
  void search();
  /// Reads what an earlier launch found.
  void recall();

  /// In these, all the worker's lanes have the same piece.
  using Visitor = function_ref<void(const Piece &)>;
  void forEachPiece(Visitor visit);
  void forEachChunk(Visitor visit);
  /// The long row that starts here, if there is one.
  void forLongRow(Visitor visit);

  /// As `forEachPiece`, but each lane looks at a row, and a row that fits one
  /// of `tiers` goes to `visitTier`, with as many lanes as the tier has.
  void forEachPieceInTiers(ArrayRef<LayoutAttr> tiers,
                           function_ref<void(size_t, const Row &)> visitTier,
                           Visitor visit);

  /// Which of its row's chunks a piece is, and how many there are.
  Value getChunk(const Piece &piece);
  Value countChunks(const Piece &piece);
  /// Where the records of the row's chunks start. All are below twice the
  /// number of windows.
  Value getFirstRecord(const Piece &piece);

private:
  Window(GroupFunction &function, unsigned weight, Value window);

  Value loadOffset(const Array &offsets, Value number);
  Value clamp(Value offset);
  Value getFirstWindow(Value number, Value start);
  Piece makePiece(Value number, Value start, Value length);
  Values loadBounds(Value number);
  Values mendBounds(Value start, Value stop);
  Piece loadPiece(Value number);
  Value isHere(const Piece &piece);
  Value getFirstCandidate();
  void forEachChosen(Value isChosen, Value batch, Value start, Value length,
                     unsigned teamLanes, Visitor visit);

  GroupFunction &function;
  CodeBuilder &b;
  RowsAttr rows;
  unsigned weight, lanes;
  Value window, span, spanBits, lane;
  /// The rows that start here.
  Value first, end;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_WINDOWS_H
