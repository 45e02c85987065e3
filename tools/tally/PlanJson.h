#ifndef TALLY_TOOLS_TALLY_PLANJSON_H
#define TALLY_TOOLS_TALLY_PLANJSON_H

#include "runtime/Executable.h"
#include "runtime/tile/TilePlan.h"

namespace tally::cli {

/// The plan for rows of one length, as docs/tile.md describes it.
std::string formatPlan(const Signature &signature, const TileRows &rows,
                       const TilePlan &plan);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_PLANJSON_H
