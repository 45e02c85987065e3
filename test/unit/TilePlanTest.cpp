// The shape of the compiler's plans for tiles, and what it refuses.

#include "compiler/jit/Kernel.h"
#include "runtime/tile/TileDevice.h"
#include "test/unit/Support.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace tally {
namespace {

std::string machineOf(unsigned tiles, unsigned memory = 16384) {
  return "ipu<tiles = " + std::to_string(tiles) +
         ", workers = 6, memory = " + std::to_string(memory) +
         ", reserve = 1024>";
}

Kernel hasNaN() { return Kernel::fromLibrary("has_nan", DType::F32); }

std::vector<Vertex> verticesOf(const TilePlan &plan, const std::string &name) {
  std::vector<Vertex> vertices;
  for (const TileStep &step : plan.steps)
    for (const Vertex &vertex : step.vertices)
      if (plan.codelets[vertex.codelet].name == name)
        vertices.push_back(vertex);
  return vertices;
}

/// The greatest load over the mean of all the machine's tiles.
double imbalance(const std::vector<uint64_t> &loads, unsigned tiles) {
  return static_cast<double>(std::ranges::max(loads)) * tiles /
         std::reduce(loads.begin(), loads.end());
}

TEST(TilePlans, BalanceALongRowOverAPreset) {
  constexpr uint64_t length = 1 << 24;
  for (auto [machine, tiles] :
       {std::pair("ipu-mk1", 1216u), {"ipu-mk2", 1472u}})
    for (const char *name : {"has_nan", "sum"}) {
      SCOPED_TRACE(std::string(name) + " on " + machine);
      TilePlan plan =
          planForTiles(Kernel::fromLibrary(name, DType::F32), machine, length);
      std::vector<uint64_t> elements(plan.mapping.size());
      for (size_t tile = 0; tile < elements.size(); ++tile)
        for (Interval interval : plan.mapping[tile])
          elements[tile] += interval.end - interval.begin;

      EXPECT_EQ(plan.machine.tiles, tiles);
      EXPECT_EQ(std::reduce(elements.begin(), elements.end()), length);
      EXPECT_LE(imbalance(elements, tiles), 1.1);
      EXPECT_LE(imbalance(plan.tileBytes, tiles), 1.1);
    }
}

TEST(TilePlans, TakeRoundsOverARowThatOutgrowsTheMachine) {
  std::vector<float> row(100'000, 1);
  Kernel sum = Kernel::fromLibrary("sum", DType::F32);
  EXPECT_EQ(planForTiles(sum, machineOf(2), 2048).rounds, 1u);
  TilePlan plan = planForTiles(sum, machineOf(2), row.size());
  EXPECT_GT(plan.rounds,
            row.size() * sizeof(float) / (2 * plan.machine.dataBytes()));

  std::shared_ptr<Device> device =
      openTile({.machine = machineOf(2), .checking = true});
  float total = 0;
  sum.launch(*device->createStream(),
             {{View{device.get(), row.data(), DType::F32, {row.size()}}},
              {View{device.get(), &total, DType::F32, {}}}});
  EXPECT_EQ(total, 100'000);
}

TEST(TilePlans, SplitOneIntervalAmongWorkersAsPopLibsDoes) {
  TilePlan plan = planForTiles(hasNaN(), machineOf(1), 1001);
  std::vector<Vertex> vertices = verticesOf(plan, "has_nan_grains");
  ASSERT_EQ(vertices.size(), 1u);
  const Codelet &codelet = plan.codelets[vertices[0].codelet];
  std::map<std::string, uint64_t> fields;
  for (size_t i = 0; i < codelet.fieldNames.size(); ++i)
    fields[codelet.fieldNames[i]] = vertices[0].fields[i].value;

  EXPECT_TRUE(codelet.isMultiVertex);
  EXPECT_EQ(fields["sizeIn8BytesPerWorker"], 83u);
  EXPECT_EQ(fields["remWorkerId"], 2u);
  EXPECT_EQ(fields["remWorkerExtras"], 1u);
}

TEST(TilePlans, GiveSeveralIntervalsToAtMostSixPlainVertices) {
  // Tiles 0 and 1 take turns, and tile 2 has the rest.
  TileMapping mapping = {{}, {}, {{2020, 3000}}};
  for (uint64_t i = 0; i < 20; ++i)
    mapping[i % 2].push_back({101 * i, 101 * (i + 1)});
  TilePlan plan =
      planForTiles(withMapping(hasNaN(), mapping), machineOf(3), 3000);

  std::vector<uint64_t> vertices(3), elements(3);
  for (const Vertex &vertex : verticesOf(plan, "has_nan_spans")) {
    EXPECT_FALSE(plan.codelets[vertex.codelet].isMultiVertex);
    EXPECT_LE(++vertices[vertex.tile], 6u);
    for (const FieldValue &field : vertex.fields)
      for (Span span : field.spans) {
        EXPECT_EQ(span.offset % 8, 0u);
        elements[vertex.tile] += span.elements;
      }
  }
  EXPECT_EQ(elements, (std::vector<uint64_t>{1010, 1010, 0}));
  std::vector<Vertex> grains = verticesOf(plan, "has_nan_grains");
  ASSERT_EQ(grains.size(), 1u);
  EXPECT_EQ(grains[0].tile, 2u);
}

TEST(TilePlans, RefuseABadMapping) {
  auto plan = [](const TileMapping &mapping, uint64_t length) {
    planForTiles(withMapping(hasNaN(), mapping), machineOf(2), length);
  };
  plan({{{0, 40}}, {{40, 100}}}, 100);
  EXPECT_ERROR(plan({{{0, 40}}, {{50, 100}}}, 100),
               "gap: element 40 lies on no tile");
  EXPECT_ERROR(plan({{{0, 60}}, {{50, 100}}}, 100),
               "overlap: element 50 lies in two");
  EXPECT_ERROR(plan({{{0, 40}}, {{100, 40}}}, 100), "ends before it begins");
  EXPECT_ERROR(plan({{{0, 40}}, {{40, 50}}, {{50, 100}}}, 100),
               "has 3 tiles, but the machine has 2");
  EXPECT_ERROR(plan({{{0, 40}}, {{40, 100}}}, 99),
               "covers 100 elements, but the row has 99");
  EXPECT_ERROR(plan({{{0, 40}}, {{40, 100}}}, 101),
               "covers 100 elements, but the row has 101");
  EXPECT_ERROR(plan({{{0, 40}}, {{40, 5000}}}, 5000),
               "the mapping is too large");
}

TEST(TilePlans, RefuseABadMachine) {
  Kernel sum = Kernel::fromLibrary("sum", DType::F32);
  EXPECT_ERROR(planForTiles(sum, machineOf(4, 2048), 5000),
               "the machine is too small");
  EXPECT_ERROR(planForTiles(sum, machineOf(4, 512), 5000),
               "a reserve of 1024 leaves none");
  EXPECT_ERROR(planForTiles(sum, machineOf(0), 5000), "tiles, not 0");
  EXPECT_ERROR(planForTiles(sum, "ipu-mk9", 5000), "ipu-mk9");
}

} // namespace
} // namespace tally
