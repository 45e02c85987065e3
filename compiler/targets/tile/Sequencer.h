#ifndef TALLY_COMPILER_TARGETS_TILE_SEQUENCER_H
#define TALLY_COMPILER_TARGETS_TILE_SEQUENCER_H

#include "compiler/targets/tile/Round.h"

namespace mlir::tally {

/// The home of a row, or a whole list, that has the machine to itself.
inline constexpr unsigned firstTile = 0;

/// Adds the steps that take some of a call's rows through the machine, whether
/// or not they fit. An Interval here is a range of rows.
class Sequencer {
public:
  Sequencer(const TiledKernel &kernel, PlanWriter &writer,
            ::tally::PlanKind kind, const ::tally::TileRows &rows);

  uint64_t getLength(uint64_t row) const;
  uint64_t countElements(Interval range) const {
    return starts[range.end] - starts[range.begin];
  }

  /// These go through all stages, and conclude.
  void runRows(Interval range);
  void runRowInRounds(uint64_t row, uint64_t roundSize);
  void runList(const Home &home);

  /// These leave one stage's state in `into`.
  void sweepMembers(const TiledStage &stage, Interval range, const Home &home,
                    const States &into);
  void sweepInRounds(const TiledStage &stage, uint64_t row, uint64_t roundSize,
                     const Home &home, const States &into);
  void mergeInto(const Home &home, const States &states, const States &into);

  /// Merges the host's records, and concludes.
  void mergeRecords(uint64_t count);

  /// Gives the host the scalar results or, for a piece, the state.
  void conclude(llvm::ArrayRef<Home> homes);

private:
  Slice getSlice(uint64_t row, Interval elements) const;
  std::vector<Slice> getSlices(Interval range) const;
  /// For all stages, or only for one.
  Round beginRound(std::vector<Slice> slices, const Home *home = nullptr,
                   const TiledStage *only = nullptr);
  /// Joins the states of all its slices.
  void sweepRound(Round &round, const TiledStage &stage, const States &into);
  void sendState(const States &total);
  void finish(unsigned codelet, llvm::ArrayRef<Home> homes);

  const TiledKernel &kernel;
  PlanWriter &writer;
  ::tally::PlanKind kind;
  const ::tally::TileRows &rows;
  /// The elements before each row, and then in all of them.
  std::vector<uint64_t> starts = {0};
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_SEQUENCER_H
