// Each check of the simulator fires on a compiled program that is then broken.

#include "compiler/jit/Kernel.h"
#include "runtime/LoadedVariant.h"
#include "runtime/tile/TileDevice.h"
#include "test/unit/Support.h"

#include <algorithm>
#include <cmath>

namespace tally {
namespace {

using Damage = std::function<void(TilePlan &)>;

TileStep &firstComputeSet(TilePlan &plan) {
  return *std::ranges::find_if(
      plan.steps, [](const TileStep &step) { return !step.vertices.empty(); });
}

std::vector<FieldValue *> arraysOf(Vertex &vertex) {
  std::vector<FieldValue *> arrays;
  for (FieldValue &field : vertex.fields)
    if (field.kind == FieldValue::Kind::Array)
      arrays.push_back(&field);
  return arrays;
}

Damage dropCopiesFrom(Place::Space space) {
  return [space](TilePlan &plan) {
    for (TileStep &step : plan.steps)
      std::erase_if(step.copies,
                    [&](const Copy &copy) { return copy.from.space == space; });
  };
}

class BrokenProgram : public testing::Test {
protected:
  void launch(const Kernel &kernel, const Call &call, const Damage &damage) {
    TileVariant variant =
        compileForTiles(kernel, device->target(), /*checking=*/true);
    variant.plan = [&, intact = variant.plan](PlanKind kind,
                                              const TileRows &rows) {
      TilePlan plan = intact(kind, rows);
      if (damage)
        damage(plan);
      return plan;
    };
    LoadedVariant(device, kernel.signature(), variant)
        .launch(*device->createStream(),
                tally::bind(kernel.signature(), call, *device));
  }

  View viewOf(std::vector<float> &elements) const {
    return {device.get(), elements.data(), DType::F32, {elements.size()}};
  }

  bool findsNaN(const Damage &damage = {}) {
    bool found = false;
    launch(hasNaN,
           {{viewOf(row)}, {View{device.get(), &found, DType::Bool, {}}}},
           damage);
    return found;
  }

  std::vector<float> doubled(const Damage &damage = {}) {
    std::vector<float> sums(row.size());
    launch(Kernel::fromLibrary("combine_sum", DType::F32),
           {{viewOf(row), viewOf(row)}, {viewOf(sums)}}, damage);
    return sums;
  }

  std::shared_ptr<Device> device = openTile(
      {.machine = "ipu<tiles = 2, workers = 6, memory = 32768, reserve = 4096>",
       .checking = true});
  Kernel hasNaN = Kernel::fromLibrary("has_nan", DType::F32);
  std::vector<float> row = std::vector<float>(1001, 1);
};

TEST_F(BrokenProgram, PassesWhileIntact) {
  EXPECT_EQ(doubled(), std::vector<float>(row.size(), 2));
  EXPECT_FALSE(findsNaN());
  // Every worker sets the flag that they share.
  std::ranges::fill(row, NAN);
  EXPECT_TRUE(findsNaN());
}

TEST_F(BrokenProgram, ReadsARowThatNeverArrived) {
  EXPECT_ERROR(doubled(dropCopiesFrom(Place::Space::Argument)),
               "read of unwritten memory: tile 0");
}

TEST_F(BrokenProgram, ReadsAFlagThatWasNeverZeroed) {
  EXPECT_ERROR(findsNaN(dropCopiesFrom(Place::Space::Constants)),
               "read of unwritten memory");
}

TEST_F(BrokenProgram, ReturnsARowThatWasNeverComputed) {
  EXPECT_ERROR(
      doubled([](TilePlan &plan) { firstComputeSet(plan).vertices.clear(); }),
      "by a copy to result 0");
}

TEST_F(BrokenProgram, HasAnArrayOutsideItsTile) {
  for (size_t array = 0; array < 3; ++array) {
    Damage move = [&](TilePlan &plan) {
      Vertex &vertex = firstComputeSet(plan).vertices.at(1);
      arraysOf(vertex).at(array)->value = plan.tileBytes[vertex.tile];
    };
    EXPECT_ERROR(doubled(move), "access outside the tile: tile 1");
  }
}

TEST_F(BrokenProgram, HasGrainsThatSplitAWord) {
  Damage shiftResult = [](TilePlan &plan) {
    arraysOf(firstComputeSet(plan).vertices.at(0)).back()->value += 2;
    plan.tileBytes[0] += 8;
  };
  EXPECT_ERROR(doubled(shiftResult), "different stores into one 32-bit word");
}

TEST_F(BrokenProgram, HasTwoVerticesWithOneFlag) {
  hasNaN = withMapping(hasNaN, {{{0, 300}, {600, 1001}}, {{300, 600}}});
  row[0] = NAN;
  EXPECT_TRUE(findsNaN());

  Damage shareFlag = [](TilePlan &plan) {
    std::vector<Vertex> &vertices = firstComputeSet(plan).vertices;
    for (Vertex &vertex : vertices)
      if (vertex.tile == 0)
        arraysOf(vertex).back()->value = arraysOf(vertices[0]).back()->value;
  };
  EXPECT_ERROR(findsNaN(shareFlag), "different stores into one 32-bit word");
}

} // namespace
} // namespace tally
