#include "runtime/tile/Region.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace tally {

static std::byte *pointerTo(uint64_t address) {
  return reinterpret_cast<std::byte *>(address);
}

/// Calls `move(memory, position, bytes)` for each run of elements that lie side
/// by side, where `position` counts from `offset`.
template <typename Move>
static void forEachRun(const Region &region, uint64_t offset, uint64_t count,
                       Move move) {
  uint64_t size = region.elementBytes;
  if (region.dimensions.empty())
    return move(pointerTo(region.address + region.first * size + offset), 0,
                count);

  auto [lineLength, step] = region.dimensions.back();
  for (uint64_t position = 0; position < count;) {
    uint64_t element = region.first + (offset + position) / size;
    uint64_t lineEnd =
        std::min(count, position + (lineLength - element % lineLength) * size);
    uint64_t address = region.address;
    for (auto [extent, stride] : std::views::reverse(region.dimensions)) {
      address += element % extent * stride;
      element /= extent;
    }
    uint64_t run = step == size ? lineEnd - position : size;
    for (; position < lineEnd; position += run, address += step)
      move(pointerTo(address), position, run);
  }
}

void Region::read(uint64_t offset, uint64_t count, std::byte *to) const {
  if (isFloatFlag) {
    float flag = 0;
    std::memcpy(&flag, pointerTo(address), sizeof(flag));
    *to = std::byte{flag != 0};
    return;
  }
  forEachRun(*this, offset, count,
             [&](const std::byte *memory, uint64_t position, uint64_t run) {
               std::memcpy(to + position, memory, run);
             });
}

void Region::write(uint64_t offset, uint64_t count,
                   const std::byte *from) const {
  if (isFloatFlag) {
    float flag = *from == std::byte{0} ? 0 : 1;
    std::memcpy(pointerTo(address), &flag, sizeof(flag));
    return;
  }
  forEachRun(*this, offset, count,
             [&](std::byte *memory, uint64_t position, uint64_t run) {
               std::memcpy(memory, from + position, run);
             });
}

} // namespace tally
