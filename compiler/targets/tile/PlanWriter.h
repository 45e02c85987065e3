#ifndef TALLY_COMPILER_TARGETS_TILE_PLANWRITER_H
#define TALLY_COMPILER_TARGETS_TILE_PLANWRITER_H

#include "compiler/targets/tile/TiledKernel.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tally {

using ::tally::FieldValue;
using ::tally::Place;

/// A model's instructions for starting and ending a vertex.
inline constexpr uint64_t vertexOverhead = 20;

inline Place onTile(unsigned tile, uint64_t offset) {
  return {Place::Space::Tile, tile, offset};
}

inline FieldValue constantField(uint64_t value) {
  return {FieldValue::Kind::Constant, value};
}

inline FieldValue arrayField(uint64_t offset) {
  return {FieldValue::Kind::Array, offset};
}

/// States of one stage that lie side by side on a tile.
struct States {
  States slice(uint64_t first, uint64_t size) const;

  const TiledStage *stage = nullptr;
  unsigned tile = 0;
  /// Of each field's array.
  llvm::SmallVector<uint64_t, 2> offsets;
  uint64_t count = 0;
};

/// The tile that keeps a row's totals and computes its scalar results. The
/// members of a whole list share one.
struct Home {
  uint64_t row = 0;
  uint64_t length = 0;
  unsigned tile = 0;
  /// For each stage, the state of the whole row.
  llvm::SmallVector<States, 1> totals;
};

/// Hands out the tiles' memory, and gathers copies and vertices into steps.
class PlanWriter {
public:
  PlanWriter(const TiledKernel &kernel, std::vector<unsigned> varyingScalars);

  /// Aligned to a grain. Never fails: see `fits`.
  uint64_t allocate(unsigned tile, uint64_t bytes);
  States allocateStates(const TiledStage &stage, unsigned tile, uint64_t count);
  Home allocateHome(uint64_t row, uint64_t length, unsigned tile);

  /// The bytes in use on each tile.
  using Mark = std::vector<uint64_t>;
  Mark mark() const { return used; }
  /// Frees what was allocated since.
  void release(const Mark &mark);

  bool fits() const { return mostBytes <= kernel.machine.dataBytes(); }
  /// Keeps the steps that `addSteps` ends only if they fit, and says whether
  /// they did. Frees their memory either way.
  bool attempt(llvm::function_ref<void()> addSteps);
  /// The most memory on a tile in the last attempt that failed.
  uint64_t getRefusedBytes() const { return refusedBytes; }

  /// These join the next exchange.
  void copy(const ::tally::Copy &copy) { copies.push_back(copy); }
  void copy(const States &from, const States &to);
  void zero(const States &states);
  uint64_t sendConstants(unsigned tile, llvm::ArrayRef<uint8_t> bytes);

  /// Joins the next compute set. The row's scalars and totals are sent to the
  /// tile as the codelet needs them; `wire` gives the other fields.
  void addVertex(unsigned codelet, unsigned tile, const Home &home,
                 uint64_t instructions,
                 llvm::function_ref<FieldValue(Binding)> wire);

  /// Ends the exchange, and then the compute set, where they have any work.
  void endSteps(const std::string &exchange,
                const std::string &computeSet = "");

  ::tally::TilePlan plan;

private:
  uint64_t fetch(unsigned tile, const Home &home, Binding binding);

  const TiledKernel &kernel;
  std::vector<unsigned> varyingScalars;
  Mark used;
  uint64_t mostBytes = 0, refusedBytes = 0;
  /// By the tile, the row, and the binding's three parts.
  llvm::DenseMap<
      std::tuple<unsigned, uint64_t, Binding::Kind, unsigned, unsigned>,
      uint64_t>
      fetched;
  std::vector<::tally::Copy> copies;
  std::vector<::tally::Vertex> vertices;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_PLANWRITER_H
