#ifndef TALLY_RUNTIME_TILE_TILEMEMORY_H
#define TALLY_RUNTIME_TILE_TILEMEMORY_H

#include "runtime/Device.h"

#include <cstring>
#include <optional>
#include <vector>

namespace tally {

/// The data memory of one tile.
struct TileMemory {
  uint64_t address() const { return reinterpret_cast<uintptr_t>(data.get()); }

  /// The first byte in a range that nothing wrote. Only for checking.
  std::optional<uint64_t> findUnwritten(uint64_t offset, uint64_t count) const {
    const void *found = std::memchr(written.data() + offset, 0, count);
    if (!found)
      return std::nullopt;
    return static_cast<const uint8_t *>(found) - written.data();
  }

  Buffer data;
  uint64_t bytes = 0;
  /// When checking: for each byte, 1 if something wrote it and 0 if not.
  std::vector<uint8_t> written;
};

} // namespace tally

#endif // TALLY_RUNTIME_TILE_TILEMEMORY_H
