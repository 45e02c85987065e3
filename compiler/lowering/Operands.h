// Finding a row: the one place that knows how the kinds of row lie in memory.

#ifndef TALLY_COMPILER_LOWERING_OPERANDS_H
#define TALLY_COMPILER_LOWERING_OPERANDS_H

#include "compiler/lowering/Array.h"
#include "dialect/Dialect.h"
#include "runtime/RowForm.h"

#include <variant>

namespace mlir::tally {

/// Bytes in the runs that Alignment::Vector promises.
inline constexpr unsigned runBytes =
    ::tally::addressMultiple(::tally::Alignment::Vector, /*isTensor=*/true, 1);

/// A word that a plan computes for a launch.
enum class Size : uint8_t {
  Span,      ///< Elements, or states, that each worker takes: a power of two.
  Spans,     ///< How many of those the row has.
  Turns,     ///< How many rows each team takes, one after another.
  Bundles,   ///< Of rows: a bundle is those that share a vector.
  RowGroups, ///< Groups among which the bundles, or the members, are dealt.
  Chunks,    ///< Into which each row of a grid is cut.
  Windows,
  WindowEnds, ///< The address of the number of rows that start before each.
  RowStates,  ///< The address of a record for each member of a list.
  Relay,      ///< The address of the memory through which groups pass states.
};

/// What a function asks of its plan, with a position if the fact has one.
using Query = std::pair<std::variant<Fact, Size>, unsigned>;

/// The row that a team works on, or the first of a bundle. Each part is null
/// where the kind of row has no such thing.
struct Row {
  /// Along each dimension that counts rows.
  Values coordinates = {};
  /// Its position among the segments, or in the list.
  Value number = {};
  /// Its offset into the segments' data, or into the list's concatenation.
  Value start = {};
  Value length = {};
  /// Which record of the MergedLayout is its.
  Value record = {};
  /// Where false, the row only keeps a team in step, and nothing is stored.
  Value isLive = {};
};

/// A call's arguments, then its results, as one function sees them.
class Operands {
public:
  Operands(CodeBuilder &b, KernelOp kernel, ::tally::Alignment alignment,
           unsigned rowSlots, std::function<Value(Query)> query);

  /// `stored` is null for the kernel's own type.
  Array getTensor(unsigned operand, const Row &row, Type stored);
  Array getScalar(unsigned operand, const Row &row);

  /// The offsets of the segments, or of the members of a list.
  Array getOffsets();
  /// For each member of a list, the position of its mix.
  Array getMixes();

  /// A power of two that divides the length of every row.
  unsigned getGranule();
  /// Whether the innermost dimension of the rows is a number of whole bundles.
  bool areBundlesWhole();

private:
  Value queryAddress(unsigned operand);
  Value ofMember(Value fact, const Row &row);
  Value getStride(unsigned operand, unsigned dimension);
  Value addRowOffset(Value address, unsigned operand, const Row &row);
  unsigned getAlignment(unsigned operand, Type type);
  unsigned getVectorRun(Stepping stepping);
  Array forBundle(const Array &array, unsigned operand, const Row &row);

  CodeBuilder &b;
  KernelOp kernel;
  RowsAttr rows;
  SmallVector<ParameterAttr> parameters;
  ::tally::Alignment alignment;
  unsigned rowSlots;
  std::function<Value(Query)> query;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_OPERANDS_H
