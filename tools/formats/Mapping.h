#ifndef TALLY_TOOLS_FORMATS_MAPPING_H
#define TALLY_TOOLS_FORMATS_MAPPING_H

#include "runtime/tile/TilePlan.h"

namespace tally::formats {

/// Reads JSON with a list of [begin, end] intervals for each tile. Whether they
/// cover a row is for the compiler to say.
TileMapping readMapping(const std::string &path);

std::vector<uint64_t> elementsByTile(const TileMapping &mapping);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_MAPPING_H
