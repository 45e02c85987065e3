#ifndef TALLY_TOOLS_TALLY_PLANJSON_H
#define TALLY_TOOLS_TALLY_PLANJSON_H

#include "runtime/Executable.h"
#include "runtime/tile/TilePlan.h"

namespace tally::cli {

/// The plan for a whole row of `length` elements, as docs/tile.md describes it.
std::string formatPlan(const Signature &signature, uint64_t length,
                       const TilePlan &plan);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_PLANJSON_H
