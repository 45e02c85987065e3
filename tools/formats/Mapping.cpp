#include "tools/formats/Mapping.h"

#include "tools/formats/Files.h"
#include "tools/formats/Json.h"
#include "tools/formats/Text.h"

namespace json = llvm::json;

namespace tally::formats {

static std::optional<Interval> parseInterval(const json::Value &value) {
  const json::Array *pair = value.getAsArray();
  if (!pair || pair->size() != 2)
    return std::nullopt;
  std::optional<uint64_t> begin = pair->front().getAsUINT64();
  std::optional<uint64_t> end = pair->back().getAsUINT64();
  if (!begin || !end || *begin > *end)
    return std::nullopt;
  return Interval{*begin, *end};
}

static std::vector<Interval> parseTile(size_t tile, const json::Value &value) {
  const json::Array *entries = value.getAsArray();
  if (!entries)
    fail("tile {0}: is not a list of intervals", tile);
  std::vector<Interval> intervals;
  for (auto [position, entry] : llvm::enumerate(*entries)) {
    std::optional<Interval> interval = parseInterval(entry);
    if (!interval)
      fail("tile {0}: interval {1} is not [begin, end], two integers with 0 <= "
           "begin <= end",
           tile, position);
    intervals.push_back(*interval);
  }
  return intervals;
}

TileMapping readMapping(const std::string &path) {
  Bytes text = readFile(path);
  return withContext(path, [&] {
    json::Value root = parseJson(text.data);
    const json::Array *tiles = root.getAsArray();
    if (!tiles)
      fail("is not a JSON list, with a list of intervals for each tile");
    TileMapping mapping;
    for (auto [tile, intervals] : llvm::enumerate(*tiles))
      mapping.push_back(parseTile(tile, intervals));
    return mapping;
  });
}

std::vector<uint64_t> elementsByTile(const TileMapping &mapping) {
  std::vector<uint64_t> elements(mapping.size());
  for (auto [count, intervals] : llvm::zip_equal(elements, mapping))
    for (Interval interval : intervals)
      count += interval.end - interval.begin;
  return elements;
}

} // namespace tally::formats
