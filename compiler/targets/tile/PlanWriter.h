#ifndef TALLY_COMPILER_TARGETS_TILE_PLANWRITER_H
#define TALLY_COMPILER_TARGETS_TILE_PLANWRITER_H

#include "compiler/targets/tile/TiledKernel.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>

namespace mlir::tally {

using ::tally::FieldValue;
using ::tally::Place;

/// The tile that holds the merged states and computes the scalar results.
inline constexpr unsigned outputTile = 0;

inline Place onTile(unsigned tile, uint64_t offset) {
  return {Place::Space::Tile, tile, offset};
}

/// States of one stage that lie side by side on a tile.
struct States {
  States slice(uint64_t first, uint64_t size) const;

  const TiledStage *stage = nullptr;
  unsigned tile = 0;
  /// Of each field's array.
  std::vector<uint64_t> offsets;
  uint64_t count = 0;
};

/// Hands out the tiles' memory, and gathers copies and vertices into steps.
class PlanWriter {
public:
  explicit PlanWriter(const TiledKernel &kernel);

  /// Aligned to a grain. Never fails: see `getMostBytes`.
  uint64_t allocate(unsigned tile, uint64_t bytes);
  States allocateStates(const TiledStage &stage, unsigned tile, uint64_t count);
  /// What has been allocated so far outlives `release`.
  void keepAllocations();
  void release();
  uint64_t getMostBytes() const { return mostBytes; }

  /// These join the next exchange.
  void copy(Place from, Place to, uint64_t bytes);
  void copy(const States &from, const States &to);
  void zero(const States &states);
  uint64_t sendConstants(unsigned tile, llvm::ArrayRef<uint64_t> words);

  /// The state of a stage's whole row, on the output tile.
  const States &getTotal(unsigned stage) const { return totals[stage]; }

  /// Joins the next compute set. Scalars and totals are sent to the tile as the
  /// codelet needs them; `wire` gives the other fields.
  void addVertex(unsigned codelet, unsigned tile, uint64_t instructions,
                 llvm::function_ref<FieldValue(Binding)> wire);

  /// Ends the exchange, and then the compute set, where they have any work.
  void endSteps(const std::string &exchange,
                const std::string &computeSet = "");

  ::tally::TilePlan plan;

private:
  uint64_t fetch(unsigned tile, Binding binding);

  const TiledKernel &kernel;
  std::vector<uint64_t> used, kept;
  uint64_t mostBytes = 0;
  std::vector<States> totals;
  std::map<std::tuple<unsigned, Binding::Kind, unsigned, unsigned>, uint64_t>
      fetched;
  std::vector<::tally::Copy> copies;
  std::vector<::tally::Vertex> vertices;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_PLANWRITER_H
