// Inline, since the tools cannot link to the compiler's own functions.

#ifndef TALLY_COMPILER_TARGETS_TILE_MAPPINGJSON_H
#define TALLY_COMPILER_TARGETS_TILE_MAPPINGJSON_H

#include "runtime/tile/TilePlan.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

namespace mlir::tally {

inline std::optional<::tally::Interval>
parseInterval(const llvm::json::Value &value) {
  const llvm::json::Array *pair = value.getAsArray();
  if (!pair || pair->size() != 2)
    return std::nullopt;
  std::optional<uint64_t> begin = pair->front().getAsUINT64();
  std::optional<uint64_t> end = pair->back().getAsUINT64();
  if (!begin || !end || *begin > *end)
    return std::nullopt;
  return ::tally::Interval{*begin, *end};
}

/// Reads a list of [begin, end] intervals for each tile. Whether they cover a
/// row is for the planner to say.
inline llvm::Expected<::tally::TileMapping>
parseMapping(const llvm::json::Value &root) {
  const llvm::json::Array *tiles = root.getAsArray();
  if (!tiles)
    return llvm::createStringError(
        "is not a JSON list, with a list of intervals for each tile");
  ::tally::TileMapping mapping(tiles->size());
  for (auto [tile, value] : llvm::enumerate(*tiles)) {
    const llvm::json::Array *entries = value.getAsArray();
    if (!entries)
      return llvm::createStringError("tile %zu: is not a list of intervals",
                                     tile);
    for (auto [position, entry] : llvm::enumerate(*entries)) {
      std::optional<::tally::Interval> interval = parseInterval(entry);
      if (!interval)
        return llvm::createStringError(
            "tile %zu: interval %zu is not [begin, end], two integers with 0 "
            "<= begin <= end",
            tile, position);
      mapping[tile].push_back(*interval);
    }
  }
  return mapping;
}

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_MAPPINGJSON_H
