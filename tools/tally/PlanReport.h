// What a tile program needs of its machine, for people and for scripts.

#ifndef TALLY_TOOLS_TALLY_PLANREPORT_H
#define TALLY_TOOLS_TALLY_PLANREPORT_H

#include "runtime/tile/TilePlan.h"

namespace tally::cli {

std::string formatReport(const TilePlan &plan);
std::string formatReportAsJson(const TilePlan &plan);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_PLANREPORT_H
