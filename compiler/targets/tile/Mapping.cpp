#include "compiler/targets/tile/Mapping.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tally;
using ::tally::leafSize;

/// Less than this is not worth a tile's vertex and exchange.
static constexpr uint64_t minGrainsPerTile = 128 / grainBytes;

uint64_t mlir::tally::countGrains(uint64_t length, unsigned grain) {
  return std::max<uint64_t>(llvm::divideCeil(length, grain), 1);
}

/// Where tiles meet, if they get even runs of whole grains.
static std::vector<uint64_t> cutIntoGrains(uint64_t length, unsigned grain,
                                           unsigned tiles) {
  uint64_t grains = length / grain;
  uint64_t used = std::clamp<uint64_t>(grains / minGrainsPerTile, 1, tiles);
  std::vector<uint64_t> borders;
  for (uint64_t tile = 1; tile < used; ++tile)
    borders.push_back((grains / used * tile + std::min(tile, grains % used)) *
                      grain);
  return borders;
}

/// Where tiles meet, if all but the last get equally many leaves.
static std::vector<uint64_t> cutIntoLeaves(uint64_t length, unsigned tiles) {
  uint64_t leaves = llvm::divideCeil(length, leafSize);
  uint64_t share = llvm::divideCeil(leaves, tiles) * leafSize;
  std::vector<uint64_t> borders;
  for (uint64_t border = share; border < length; border += share)
    borders.push_back(border);
  return borders;
}

/// The place near a grain's start where a row may be cut. Its ends count too.
static uint64_t findCut(const TiledKernel &kernel, uint64_t length,
                        uint64_t wanted) {
  Interval uncut = {0, length};
  if (kernel.needsLeaves) {
    uncut.begin = llvm::alignDown(wanted, leafSize);
    uncut.end = std::min(uncut.begin + leafSize, length);
  } else if (std::min(wanted, length - wanted) >=
             minGrainsPerTile * kernel.grain) {
    return wanted;
  }
  return wanted - uncut.begin < uncut.end - wanted ? uncut.begin : uncut.end;
}

std::vector<Share> mlir::tally::shareOut(const TiledKernel &kernel,
                                         llvm::ArrayRef<uint64_t> lengths) {
  auto pad = [&](uint64_t length) {
    return countGrains(length, kernel.grain) * kernel.grain;
  };
  uint64_t total =
      llvm::sum_of(llvm::map_range(lengths.drop_back(), pad), lengths.back());
  unsigned tiles = kernel.machine.tiles;
  std::vector<uint64_t> borders =
      kernel.needsLeaves && lengths.size() == 1
          ? cutIntoLeaves(total, tiles)
          : cutIntoGrains(total, kernel.grain, tiles);

  std::vector<Share> shares;
  auto border = borders.begin();
  unsigned tile = 0;
  uint64_t start = 0;
  for (auto [row, length] : llvm::enumerate(lengths)) {
    uint64_t placed = 0;
    for (; border != borders.end() && *border < start + pad(length); ++border) {
      uint64_t cut = findCut(kernel, length, *border - start);
      if (cut > placed)
        shares.push_back({row, tile, {std::exchange(placed, cut), cut}});
      if (!shares.empty())
        tile = shares.back().tile + 1;
    }
    if (placed < length || length == 0)
      shares.push_back({row, tile, {placed, length}});
    start += pad(length);
  }
  return shares;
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
