#ifndef TALLY_RUNTIME_TILE_REGION_H
#define TALLY_RUNTIME_TILE_REGION_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tally {

/// Memory that a copy sees as `bytes` dense bytes, however it lies. Copies move
/// whole elements of it.
struct Region {
  struct Dimension {
    uint64_t extent = 1;
    /// In bytes. It wraps if it is negative.
    uint64_t stride = 0;
  };

  void read(uint64_t offset, uint64_t count, std::byte *to) const;
  void write(uint64_t offset, uint64_t count, const std::byte *from) const;

  uint64_t address = 0;
  uint64_t bytes = 0;
  unsigned elementBytes = 1;
  /// The number of its first element in the array at `address`.
  uint64_t first = 0;
  /// Of that array, from the outermost. None if it is dense.
  std::vector<Dimension> dimensions = {};
  /// Whether it is one bool that is stored as an f32.
  bool isFloatFlag = false;
};

} // namespace tally

#endif // TALLY_RUNTIME_TILE_REGION_H
