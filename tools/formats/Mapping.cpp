#include "tools/formats/Mapping.h"

#include "compiler/targets/tile/MappingJson.h"
#include "tools/formats/Files.h"
#include "tools/formats/Json.h"
#include "tools/formats/Text.h"

namespace tally::formats {

TileMapping readMapping(const std::string &path) {
  Bytes text = readFile(path);
  return withContext(path, [&] {
    auto mapping = mlir::tally::parseMapping(parseJson(text.data));
    if (!mapping)
      fail("{0}", toString(mapping.takeError()));
    return std::move(*mapping);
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
