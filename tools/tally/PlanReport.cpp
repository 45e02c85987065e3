#include "tools/tally/PlanReport.h"

#include "tools/formats/Text.h"
#include "tools/tally/Console.h"
#include "tools/tally/PlanCost.h"

using namespace tally::formats;
using llvm::formatv;

namespace tally::cli {

static std::string describeModel(const TileMachine &machine) {
  return formatv("{0} bytes a cycle and tile, {1} an instruction; no time for "
                 "syncs or the host link",
                 exchangeBytesPerCycle, countOf(machine.workers, "cycle"));
}

std::string formatReport(const TilePlan &plan) {
  PlanCost cost = costOf(plan);
  return formatTable({
      {"tiles used", formatv("{0} of {1}", cost.tilesUsed, plan.machine.tiles)},
      {"bytes per tile",
       formatv("{0} most, {1:f1} mean, {2} limit", cost.mostTileBytes,
               cost.meanTileBytes, plan.machine.dataBytes())},
      {"balance", formatv("{0:f3} (most elements on a tile, over the mean)",
                          cost.balance)},
      {"bytes exchanged", formatv("{0} with the host, {1} between tiles",
                                  cost.bytesWithHost, cost.bytesBetweenTiles)},
      {"rounds", std::to_string(plan.rounds)},
      {"steps", formatv("{0} ({1}, {2})", cost.steps(),
                        countOf(cost.exchanges.count, "exchange"),
                        countOf(cost.computeSets.count, "compute set"))},
      {"cycles (model estimate)",
       formatv("{0} ({1} exchange, {2} compute)", cost.cycles(),
               cost.exchanges.cycles, cost.computeSets.cycles)},
      {"model", describeModel(plan.machine)},
  });
}

std::string formatReportAsJson(const TilePlan &plan) {
  PlanCost cost = costOf(plan);
  return formatJson([&](JsonWriter &json) {
    json.attributeObject("tiles", [&] {
      json.attribute("used", cost.tilesUsed);
      json.attribute("limit", plan.machine.tiles);
    });
    json.attributeObject("bytes_per_tile", [&] {
      json.attribute("most", cost.mostTileBytes);
      json.attribute("mean", cost.meanTileBytes);
      json.attribute("limit", plan.machine.dataBytes());
    });
    json.attribute("balance", cost.balance);
    json.attributeObject("bytes_exchanged", [&] {
      json.attribute("with_host", cost.bytesWithHost);
      json.attribute("between_tiles", cost.bytesBetweenTiles);
    });
    json.attribute("rounds", plan.rounds);
    json.attributeObject("steps", [&] {
      json.attribute("total", cost.steps());
      json.attribute("exchange", cost.exchanges.count);
      json.attribute("compute", cost.computeSets.count);
    });
    json.attributeObject("estimated_cycles", [&] {
      json.attribute("total", cost.cycles());
      json.attribute("exchange", cost.exchanges.cycles);
      json.attribute("compute", cost.computeSets.cycles);
      json.attribute("model", describeModel(plan.machine));
    });
  });
}

} // namespace tally::cli
