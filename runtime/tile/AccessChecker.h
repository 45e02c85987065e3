#ifndef TALLY_RUNTIME_TILE_ACCESSCHECKER_H
#define TALLY_RUNTIME_TILE_ACCESSCHECKER_H

#include "runtime/tile/TileMemory.h"
#include "runtime/tile/TilePlan.h"

#include <array>

namespace tally {

/// One run of a codelet's function: a plain vertex, or a worker's share of a
/// MultiVertex.
struct Worker {
  unsigned vertex = 0; ///< A position in the step's vertices.
  unsigned number = 0;
};

struct AccessFault {
  enum class Kind : uint8_t { OutsideTile, UnwrittenRead, StoreRace };
  Kind kind = Kind::OutsideTile;
  /// From the start of the tile's memory.
  int64_t offset = 0;
  /// For a race, the worker that stored into the word before.
  Worker rival = {};
};

/// Watches the workers of one tile in one compute set, which run one by one.
class AccessChecker {
public:
  /// Turns to a tile, and forgets the stores so far.
  void beginTile(TileMemory &tile);

  /// Runs code that was compiled for checking, and returns its first fault.
  std::optional<AccessFault> run(CodeletFunction function,
                                 const uint64_t *fields, Worker worker);

private:
  /// The machine stores whole words, so a narrower store writes back the rest.
  static constexpr unsigned wordBytes = 4;
  static constexpr unsigned maxAccessBytes = 64;

  /// All that one worker stored into a word.
  struct Stores {
    uint32_t mask = 0;
    uint32_t value = 0;
    /// Whether it stored two values into one byte.
    bool varied = false;
  };

  struct Word {
    Stores running;
    Stores earlier;
    Worker earlierWorker;
  };

  static uint64_t hook(void *context, uint64_t address, uint64_t bytes,
                       uint64_t isStore);
  uint64_t access(uint64_t address, uint64_t bytes, bool isStore);
  /// Records a fault, and gives the access somewhere harmless to go.
  uint64_t divert(AccessFault::Kind kind, uint64_t offset);
  void recordLastStore();
  void compareWithEarlierWorkers(Worker worker);

  TileMemory *memory = nullptr;
  std::optional<AccessFault> fault;
  /// A store happens after its hook returns, so its value is seen only later.
  uint64_t lastStoreBegin = 0;
  uint64_t lastStoreEnd = 0;

  std::vector<Word> words;
  /// The positions in `words` whose `running` or `earlier` is in use.
  std::vector<uint32_t> runningWords;
  std::vector<uint32_t> earlierWords;
  alignas(maxAccessBytes) std::array<std::byte, maxAccessBytes> dummy = {};
};

} // namespace tally

#endif // TALLY_RUNTIME_TILE_ACCESSCHECKER_H
