#ifndef TALLY_RUNTIME_TILE_TILEDEVICE_H
#define TALLY_RUNTIME_TILE_TILEDEVICE_H

#include "runtime/Device.h"

namespace tally {

struct TileOptions {
  /// "ipu-mk1", "ipu-mk2", or a machine of one's own, such as
  /// "ipu<tiles = 4, workers = 6, memory = 32768, reserve = 4096>". The
  /// compiler reads it, as the device's target().
  std::string machine = "ipu-mk2";
  /// Shuffle the workers, and check every access to a tile's memory.
  bool checking = false;
  uint64_t shuffleSeed = 0;
};

/// A tile machine that the host simulates. Its buffers are the host's memory,
/// from which exchanges fill the tiles.
std::shared_ptr<Device> openTile(TileOptions options = {});

/// Null for any other device.
const TileOptions *tileOptionsOf(const Device &device);

} // namespace tally

#endif // TALLY_RUNTIME_TILE_TILEDEVICE_H
