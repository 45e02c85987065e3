// What the planner needs to know of a kernel's codelets. It holds no IR, so a
// plan for other lengths costs no compile.

#ifndef TALLY_COMPILER_TARGETS_TILE_TILEDKERNEL_H
#define TALLY_COMPILER_TARGETS_TILE_TILEDKERNEL_H

#include "runtime/Executable.h"
#include "runtime/tile/TilePlan.h"

namespace mlir::tally {

/// A tile loads this many bytes at once.
inline constexpr unsigned grainBytes = 8;
/// And stores no fewer than this.
inline constexpr unsigned wordBytes = 4;
/// The most states that one vertex merges.
inline constexpr unsigned maxFanIn = 64;

/// What a field of a codelet is wired to.
struct Binding {
  enum class Kind : uint8_t {
    Row,          ///< The tile's part of argument `position`.
    Output,       ///< The tile's part of result `position`.
    Scalar,       ///< Argument `position`.
    ScalarResult, ///< Result `position`.
    Merged,       ///< Field `position` of the whole row's state in `stage`.
    StatesIn,     ///< Field `position` of the states to merge.
    StatesOut,    ///< Field `position` of the states that the vertex makes.
    Count,        ///< Of elements or states.
    First,        ///< The number of the first element, or what Starts add to.
    Starts,       ///< For each span, the number of its first element.
    Joins,        ///< Pairs of positions among the states to merge.
    Length,
    Member,
    MemberStart,
    GrainsPerWorker,
    FirstShortWorker, ///< Workers below it take one more grain.
    ExtraElements,    ///< Those past the last grain, which that worker takes.
  };
  Kind kind;
  unsigned position = 0;
  unsigned stage = 0;

  bool operator==(const Binding &) const = default;
};

/// A field of a state. On a tile each has an array of its own.
struct StateSlot {
  unsigned recordOffset;
  unsigned bytes;

  unsigned slotBytes() const { return std::max(bytes, wordBytes); }
};

/// Positions of the codelets that sweep the elements of one mix of types.
struct Sweeps {
  /// All workers of a tile share one interval.
  unsigned shared = 0;
  /// One worker takes intervals, or a run of leaves.
  unsigned alone = 0;
};

struct TiledStage {
  std::vector<StateSlot> state;
  bool isOrdered = false;
  /// The state is flags that all of a tile's workers share, and only set.
  bool sharesFlags = false;
  /// Elements in a grain of the narrowest row.
  unsigned grain = 1;
  /// Instructions for a grain, or for a join.
  unsigned cost = 0;
  /// The arguments that it reads, and the results that it writes, each with the
  /// Row or Output that holds it.
  std::vector<unsigned> inputs;
  std::vector<std::pair<unsigned, Binding>> outputs;
  /// One for each mix.
  std::vector<Sweeps> sweeps;
  /// Positions of codelets. `join` is for members with gaps between them.
  unsigned merge = 0, join = 0;
};

struct TiledKernel {
  ::tally::Signature signature;
  /// Whether a call may have other than one row or member.
  bool hasManyRows = false;
  /// For each mix, the bytes of an element of each argument, then each result.
  std::vector<std::vector<unsigned>> elementBytes;
  /// Elements in the longest grain of any stage.
  unsigned grain = 1;
  /// Whether any stage is ordered.
  bool needsLeaves = false;
  ::tally::TileMachine machine;
  /// Empty if the planner is to choose.
  ::tally::TileMapping mapping;
  std::vector<::tally::Codelet> codelets;
  /// For each codelet, one for each field.
  std::vector<std::vector<Binding>> bindings;
  std::vector<TiledStage> stages;
  /// The codelet that writes the scalar results, if there are any.
  std::optional<unsigned> finish;
  /// As in TileVariant.
  unsigned stateBytes = 0;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_TILEDKERNEL_H
