// A program for a machine of many tiles with private memory, as plain data.
// Like a Poplar graph, a plan is for rows of given lengths; its codelets are
// not.

#ifndef TALLY_RUNTIME_TILE_TILEPLAN_H
#define TALLY_RUNTIME_TILE_TILEPLAN_H

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tally {

struct TileMachine {
  unsigned tiles = 1;
  unsigned workers = 6;
  /// Of one tile, and the part of that which code and stacks take.
  unsigned memoryBytes = 0;
  unsigned reservedBytes = 0;

  unsigned dataBytes() const { return memoryBytes - reservedBytes; }
};

/// Elements [begin, end) of a row.
struct Interval {
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// The intervals that each tile holds. Together they cover a row once.
using TileMapping = std::vector<std::vector<Interval>>;

/// What a plan is made for. Tiles see only dense elements, so strides play no
/// part in it.
struct TileRows {
  TileRows(uint64_t length, uint64_t count = 1)
      : count(count), lengths{length} {}

  uint64_t count;
  /// One for each row, or one for all.
  std::vector<uint64_t> lengths;
  /// Whether they are the members of a whole list.
  bool areJoined = false;
  /// Each row's position in RowForm::mixes, if there are any.
  std::vector<unsigned> mixes;
  /// The scalar arguments that have a value for each row.
  std::vector<unsigned> varyingScalars;
};

/// A byte of a tile or of the host.
struct Place {
  enum class Space : uint8_t {
    Tile,      ///< The data memory of tile `index`.
    Argument,  ///< Argument `index`, also if it is a scalar passed by value.
    Result,    ///< Result `index`.
    StatesIn,  ///< The state records to merge.
    StateOut,  ///< The record that receives the merged state.
    Constants, ///< TilePlan::constants.
  };
  Space space = Space::Tile;
  unsigned index = 0;
  uint64_t offset = 0;
};

struct Copy {
  Place from;
  Place to;
  uint64_t bytes = 0;
  /// Of an argument or a result. Its offset counts bytes as if this row were
  /// dense, and a scalar's row is its one element.
  uint64_t row = 0;
};

/// `elements` that start `offset` bytes into a tile's memory.
struct Span {
  uint64_t offset = 0;
  uint64_t elements = 0;
};

/// What a vertex is given for one field of its codelet.
struct FieldValue {
  enum class Kind : uint8_t {
    Constant, ///< `value`.
    First,    ///< `value`, plus the number of the call's first element.
    Length,   ///< The length of the call's one row.
    Array,    ///< The array `value` bytes into the tile's memory.
    Spans,    ///< `spans`.
  };
  Kind kind = Kind::Constant;
  uint64_t value = 0;
  std::vector<Span> spans = {};
};

struct Codelet {
  /// Of its function in the host code, and of its class in Poplar source.
  std::string name;
  /// Whether all workers of the tile run each vertex, or one does.
  bool isMultiVertex = false;
  std::vector<std::string> fieldNames;
};

struct Vertex {
  unsigned tile = 0;
  unsigned codelet = 0; ///< A position in TilePlan::codelets.
  std::vector<FieldValue> fields;
  /// A model's estimate of the instructions that its busiest worker runs.
  uint64_t instructions = 0;
};

/// An exchange, whose copies happen at once, or a compute set, whose vertices
/// do. Each ends before the next begins.
struct TileStep {
  std::string name;
  std::vector<Copy> copies;
  std::vector<Vertex> vertices;
};

struct TilePlan {
  TileMachine machine;
  std::vector<Codelet> codelets;
  /// Where the elements of the first round are when they are computed on. They
  /// are numbered through all the rows.
  TileMapping mapping;
  /// How often the machine is filled to go over the rows once.
  uint64_t rounds = 0;
  /// The most memory that each tile needs at once. Later tiles need none.
  std::vector<uint64_t> tileBytes;
  std::vector<uint8_t> constants;
  std::vector<TileStep> steps;
};

/// As the plans of a Variant.
enum class PlanKind : uint8_t { Whole, Subtree, Merge, Finish };

/// In code that was compiled for checking, each access to a tile's memory first
/// calls this, and goes to the address that it returns.
using AccessHook = uint64_t (*)(void *context, uint64_t address, uint64_t bytes,
                                uint64_t isStore);

/// A codelet in host code, with one word for each field. The word of an Array
/// is its address. That of Spans is the address of more words: their number,
/// then the address and the number of elements of each.
using CodeletFunction = void (*)(const uint64_t *fields, uint64_t worker,
                                 void *context, AccessHook hook);

/// What the compiler hands to the tile device.
struct TileVariant {
  /// An ELF object with a CodeletFunction for each of `functions`, which are in
  /// the order of every plan's codelets.
  std::string code;
  std::vector<std::string> functions;
  /// As in PiecePlans, or 0 if the kernel cannot run piece by piece.
  unsigned stateBytes = 0;
  /// The kernel's stages.
  unsigned passes = 0;
  /// To merge and to finish, there is one row, of states. Throws an Error if
  /// the machine is too small. Any thread may call it.
  std::function<TilePlan(PlanKind kind, const TileRows &rows)> plan;
};

} // namespace tally

#endif // TALLY_RUNTIME_TILE_TILEPLAN_H
