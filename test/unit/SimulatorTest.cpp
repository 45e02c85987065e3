// The simulator alone, on plans and codelets that are written by hand.

#include "runtime/tile/Simulator.h"
#include "test/unit/Support.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace tally {
namespace {

using enum Place::Space;

/// Its fields are an array, a count of bytes and a value.
void store(const uint64_t *fields, uint64_t, void *context, AccessHook hook) {
  std::memcpy(reinterpret_cast<void *>(hook(context, fields[0], fields[1], 1)),
              &fields[2], fields[1]);
}

void load(const uint64_t *fields, uint64_t, void *context, AccessHook hook) {
  uint64_t value = 0;
  std::memcpy(&value,
              reinterpret_cast<void *>(hook(context, fields[0], fields[1], 0)),
              fields[1]);
}

void clearThenStore(const uint64_t *fields, uint64_t worker, void *context,
                    AccessHook hook) {
  std::array<uint64_t, 3> zero = {fields[0], fields[1], 0};
  store(zero.data(), worker, context, hook);
  store(fields, worker, context, hook);
}

/// Appends the worker's number to the string at its third field.
void logWorker(const uint64_t *fields, uint64_t worker, void *, AccessHook) {
  *reinterpret_cast<std::string *>(fields[2]) += std::to_string(worker);
}

enum CodeletNumber : unsigned { Store, Load, ClearThenStore, LogWorker };

Vertex vertex(CodeletNumber codelet, uint64_t offset, uint64_t bytes,
              uint64_t value = 0, unsigned tile = 0) {
  return {tile,
          codelet,
          {{FieldValue::Kind::Array, offset},
           {FieldValue::Kind::Constant, bytes},
           {FieldValue::Kind::Constant, value}}};
}

TileStep compute(std::vector<Vertex> vertices) {
  return {"compute", {}, std::move(vertices)};
}

TileStep exchange(std::vector<Copy> copies) {
  return {"exchange", std::move(copies), {}};
}

/// Two tiles of 16 bytes, one argument and one result.
class Simulation : public testing::Test {
protected:
  Simulation() {
    plan.machine = {.tiles = 2, .memoryBytes = 24, .reservedBytes = 8};
    plan.tileBytes = {16, 16};
    for (const char *name : {"store", "load", "clear_then_store", "log"})
      plan.codelets.push_back({name, false, {"array", "bytes", "value"}});
    plan.codelets[LogWorker].isMultiVertex = true;
  }

  void run(std::vector<TileStep> steps) {
    plan.steps = std::move(steps);
    HostSide host;
    host.kernelName = "k";
    host.findOperand = [&](const Place &place, uint64_t) {
      std::string &bytes = place.space == Argument ? argument : result;
      return Region{reinterpret_cast<uintptr_t>(bytes.data()),
                    place.index == 0 ? bytes.size() : 0};
    };
    std::array<CodeletFunction, 4> codelets = {store, load, clearThenStore,
                                               logWorker};
    simulate(*device, options, plan, codelets, host);
  }

  std::shared_ptr<Device> device = openTile();
  TileOptions options = {.checking = true};
  TilePlan plan;
  std::string argument = "abcdefgh";
  std::string result = "........";
};

TEST_F(Simulation, CopiesOfAnExchangeHappenAtOnce) {
  run({exchange({{{Argument, 0, 0}, {Tile, 0, 0}, 4},
                 {{Argument, 0, 4}, {Tile, 1, 0}, 4}}),
       exchange(
           {{{Tile, 0, 0}, {Tile, 1, 0}, 4}, {{Tile, 1, 0}, {Tile, 0, 0}, 4}}),
       exchange({{{Argument, 0, 0}, {Tile, 0, 0}, 4},
                 {{Tile, 0, 0}, {Result, 0, 0}, 4},
                 {{Tile, 1, 0}, {Result, 0, 4}, 4}})});
  EXPECT_EQ(result, "efghabcd");
}

TEST_F(Simulation, CopiesKeepToTheirBoundsWithoutChecking) {
  options.checking = false;
  auto copy = [&](Place from, Place to) { run({exchange({{from, to, 8}})}); };
  copy({Argument, 0, 0}, {Tile, 1, 8});
  EXPECT_ERROR(copy({Argument, 0, 0}, {Tile, 1, 9}),
               "k: step 0 (exchange): copy out of bounds: 8 bytes at offset 9 "
               "of tile 1, which has 16");
  EXPECT_ERROR(copy({Argument, 0, 1}, {Tile, 0, 0}), "of argument 0");
  EXPECT_ERROR(copy({Argument, 1, 0}, {Tile, 0, 0}), "of argument 1");
  EXPECT_ERROR(copy({Constants, 0, 0}, {Tile, 0, 0}), "of the constants");
  EXPECT_ERROR(copy({StatesIn, 0, 0}, {Tile, 0, 0}), "of the states");
  EXPECT_ERROR(copy({Tile, 2, 0}, {Tile, 0, 0}), "of tile 2");
  EXPECT_ERROR(copy({Tile, 0, 0}, {Result, 0, UINT64_MAX}), "of result 0");
  EXPECT_ERROR(copy({Tile, 0, 0}, {Argument, 0, 0}), "only for reading");
}

TEST_F(Simulation, APlanMustFitItsMachine) {
  plan.tileBytes = {16, 17};
  EXPECT_ERROR(run({}), "needs 17 bytes on tile 1, which has 16 for data");
  plan.tileBytes = {8, 8, 8};
  EXPECT_ERROR(run({}), "needs 3 tiles, but the machine has 2");
  plan.tileBytes = {8};
  EXPECT_ERROR(run({compute({vertex(Store, 0, 4, 0, /*tile=*/1)})}),
               "store is on tile 1, which has no memory");
}

TEST_F(Simulation, AnAccessMustLieWhollyInTheTile) {
  run({compute({vertex(Store, 8, 8)})});
  EXPECT_ERROR(run({compute({vertex(Store, 12, 8)})}),
               "k: step 0 (compute): access outside the tile: tile 0, offset "
               "12, by vertex 0 (store); the tile holds 16 bytes");
  EXPECT_ERROR(run({compute({vertex(Load, -4, 8)})}), "tile 0, offset -4");
}

TEST_F(Simulation, UnwrittenBytesMayMoveBetweenTilesButNotBeRead) {
  TileStep write = compute({vertex(Store, 0, 3)});
  TileStep move = exchange({{{Tile, 0, 0}, {Tile, 1, 8}, 8}});
  run({write, move, compute({vertex(Load, 8, 3, 0, /*tile=*/1)})});
  EXPECT_ERROR(run({write, move, compute({vertex(Load, 8, 4, 0, /*tile=*/1)})}),
               "read of unwritten memory: tile 1, offset 11, by vertex 0");
  EXPECT_ERROR(run({write, move, exchange({{{Tile, 1, 8}, {Result}, 4}})}),
               "tile 1, offset 11, by a copy to result 0");
  EXPECT_EQ(result, "........");
}

TEST_F(Simulation, WorkersShareAWordOnlyToStoreTheSame) {
  auto together = [&](const Vertex &a, const Vertex &b) {
    run({compute({a, b})});
  };
  together(vertex(Store, 4, 4, 1), vertex(Store, 4, 4, 1));
  together(vertex(Store, 4, 4, 1), vertex(Store, 0, 4, 2));
  together(vertex(Store, 4, 4, 1), vertex(Store, 4, 4, 2, /*tile=*/1));
  run({compute({vertex(Store, 4, 4, 1)}), compute({vertex(Store, 4, 4, 2)})});
  run({compute({vertex(ClearThenStore, 4, 4, 1)})});

  std::string race = "different stores into one 32-bit word: tile 0, offset 4";
  EXPECT_ERROR(together(vertex(Store, 4, 4, 1), vertex(Store, 4, 4, 2)), race);
  EXPECT_ERROR(together(vertex(Store, 4, 2, 0), vertex(Store, 6, 2, 0)), race);
  EXPECT_ERROR(together(vertex(Store, 0, 5, 0), vertex(Store, 7, 1, 0)), race);
  EXPECT_ERROR(
      together(vertex(Store, 4, 4, 1), vertex(ClearThenStore, 4, 4, 1)), race);
}

TEST_F(Simulation, CheckingShufflesWorkersByItsSeed) {
  auto order = [&](uint64_t seed) {
    std::string log;
    options.shuffleSeed = seed;
    run({compute(
        {vertex(LogWorker, 0, 0, reinterpret_cast<uintptr_t>(&log))})});
    return log;
  };
  std::set<std::string> orders;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    EXPECT_EQ(order(seed), order(seed));
    EXPECT_TRUE(
        std::ranges::is_permutation(order(seed), std::string("012345")));
    orders.insert(order(seed));
  }
  EXPECT_GT(orders.size(), 4u);
}

} // namespace
} // namespace tally
