#include "compiler/targets/tile/Mapping.h"
#include "compiler/targets/tile/TiledKernel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tally;

/// Less than this is not worth a tile's vertex and exchange.
static constexpr uint64_t minGrainsPerTile = 128 / grainBytes;

TileMapping mlir::tally::mapGrains(Interval range, unsigned grain,
                                   unsigned tiles) {
  uint64_t grains = sizeOf(range) / grain;
  uint64_t used = std::clamp<uint64_t>(grains / minGrainsPerTile, 1, tiles);
  TileMapping mapping;
  for (uint64_t tile = 0, begin = range.begin; tile < used; ++tile) {
    uint64_t share = grains / used + (tile < grains % used ? 1 : 0);
    uint64_t end = tile + 1 == used ? range.end : begin + share * grain;
    mapping.push_back({{begin, end}});
    begin = end;
  }
  return mapping;
}

TileMapping mlir::tally::mapLeaves(Interval range, unsigned tiles) {
  using ::tally::leafSize;
  uint64_t leaves = llvm::divideCeil(sizeOf(range), leafSize);
  uint64_t share = llvm::divideCeil(leaves, tiles) * leafSize;
  TileMapping mapping;
  for (uint64_t begin = range.begin; begin < range.end; begin += share)
    mapping.push_back({{begin, std::min(begin + share, range.end)}});
  return mapping;
}

template <typename... Arguments>
static llvm::Error refuse(const char *format, Arguments... arguments) {
  return llvm::createStringError("the mapping " +
                                 llvm::formatv(format, arguments...).str());
}

llvm::Error mlir::tally::checkMapping(const TileMapping &mapping,
                                      uint64_t length, unsigned tiles) {
  if (mapping.size() > tiles)
    return refuse("has {0} tiles, but the machine has {1}", mapping.size(),
                  tiles);
  std::vector<Interval> all;
  for (const std::vector<Interval> &intervals : mapping)
    for (Interval interval : intervals) {
      if (interval.end < interval.begin)
        return refuse(
            "has the interval [{0}, {1}], which ends before it begins",
            interval.begin, interval.end);
      if (interval.end > interval.begin)
        all.push_back(interval);
    }
  llvm::sort(all, [](Interval a, Interval b) { return a.begin < b.begin; });

  uint64_t covered = 0;
  for (Interval interval : all) {
    if (interval.begin < covered)
      return refuse("has an overlap: element {0} lies in two intervals",
                    interval.begin);
    if (interval.begin > covered)
      return refuse("has a gap: element {0} lies on no tile", covered);
    covered = interval.end;
  }
  if (covered != length)
    return refuse("covers {0} elements, but the row has {1}", covered, length);
  return llvm::Error::success();
}
