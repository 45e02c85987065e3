#include "tools/tally/PlanCost.h"

#include "tools/formats/Mapping.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace tally::cli {

static void addMemory(PlanCost &cost, const TilePlan &plan) {
  cost.tilesUsed = plan.tileBytes.size() - llvm::count(plan.tileBytes, 0U);
  if (cost.tilesUsed == 0)
    return;
  cost.mostTileBytes = *llvm::max_element(plan.tileBytes);
  cost.meanTileBytes = llvm::sum_of(plan.tileBytes, 0.0) / cost.tilesUsed;
}

static double balanceOf(const TileMapping &mapping, uint64_t tilesUsed) {
  std::vector<uint64_t> elements = formats::elementsByTile(mapping);
  double total = llvm::sum_of(elements, 0.0);
  return total == 0 ? 1 : *llvm::max_element(elements) / (total / tilesUsed);
}

static void addExchange(PlanCost &cost, const TileStep &step) {
  llvm::DenseMap<unsigned, uint64_t> sent, received;
  uint64_t busiest = 0;
  for (const Copy &copy : step.copies) {
    bool fromTile = copy.from.space == Place::Space::Tile;
    bool toTile = copy.to.space == Place::Space::Tile;
    if (fromTile)
      busiest = std::max(busiest, sent[copy.from.index] += copy.bytes);
    if (toTile)
      busiest = std::max(busiest, received[copy.to.index] += copy.bytes);

    if (fromTile != toTile)
      cost.bytesWithHost += copy.bytes;
    else if (fromTile && copy.from.index != copy.to.index)
      cost.bytesBetweenTiles += copy.bytes;
  }
  ++cost.exchanges.count;
  cost.exchanges.cycles += llvm::divideCeil(busiest, exchangeBytesPerCycle);
}

static void addComputeSet(PlanCost &cost, const TileStep &step,
                          const TilePlan &plan) {
  llvm::DenseMap<unsigned, std::vector<uint64_t>> workersByTile;
  uint64_t busiest = 0;
  for (const Vertex &vertex : step.vertices) {
    std::vector<uint64_t> &workers = workersByTile[vertex.tile];
    workers.resize(plan.machine.workers);
    if (plan.codelets[vertex.codelet].isMultiVertex)
      for (uint64_t &instructions : workers)
        instructions += vertex.instructions;
    else
      *llvm::min_element(workers) += vertex.instructions;
    busiest = std::max(busiest, *llvm::max_element(workers));
  }
  ++cost.computeSets.count;
  // A tile's workers take turns, a cycle each, whether or not they have work.
  cost.computeSets.cycles += busiest * plan.machine.workers;
}

PlanCost costOf(const TilePlan &plan) {
  PlanCost cost;
  addMemory(cost, plan);
  cost.balance = balanceOf(plan.mapping, cost.tilesUsed);
  for (const TileStep &step : plan.steps) {
    if (step.vertices.empty())
      addExchange(cost, step);
    else
      addComputeSet(cost, step, plan);
  }
  return cost;
}

} // namespace tally::cli
