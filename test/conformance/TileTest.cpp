// What only tiles have: the two forms of a check, and users' mappings.

#include "runtime/LoadedVariant.h"
#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Tiles.h"
#include "test/conformance/programs/Corpus.h"

#include <cmath>

using namespace conformance;
using namespace tally;

static const TileOptions oneTile = {
    .machine = "ipu<tiles = 1, workers = 6, memory = 32768, reserve = 4096>",
    .checking = true};

/// Intervals of 1, 2, 3... elements, the last first, so that none continues the
/// one before it.
static TileMapping manyIntervals(uint64_t length) {
  std::vector<Interval> intervals;
  for (uint64_t begin = 0, size = 1; begin < length; begin += size++)
    intervals.insert(intervals.begin(),
                     {begin, std::min(begin + size, length)});
  return {intervals};
}

static bool runsCodelet(const TilePlan &plan, const std::string &suffix) {
  for (const TileStep &step : plan.steps)
    for (const Vertex &vertex : step.vertices)
      if (plan.codelets[vertex.codelet].name.ends_with(suffix))
        return true;
  return false;
}

/// Fills each tile with NaNs first, so that they lie just outside the data
/// there, as they do on the host.
static TilePlan overNaNs(TilePlan plan) {
  TileStep fill = {"fill", {}, {}};
  Place nans = {Place::Space::Constants, 0, plan.constants.size()};
  for (unsigned tile = 0; tile < plan.tileBytes.size(); ++tile)
    fill.copies.push_back(
        {nans, {Place::Space::Tile, tile, 0}, plan.tileBytes[tile]});
  plan.constants.resize(nans.offset + std::ranges::max(plan.tileBytes), 0xFF);
  plan.steps.insert(plan.steps.begin(), fill);
  return plan;
}

static void testEveryPosition(const std::string &name, DType dtype,
                              bool asSpans) {
  std::shared_ptr<Stream> stream = openTileStream(oneTile);
  Kernel kernel = Kernel::fromLibrary(name, dtype);
  const Signature &signature = kernel.signature();
  TileVariant variant =
      compileForTiles(kernel, oneTile.machine, /*checking=*/true);
  Random random(name);
  for (uint64_t length = 1; length <= 100; ++length) {
    SCOPED_TRACE("length " + std::to_string(length));
    if (asSpans)
      variant = compileForTiles(withMapping(kernel, manyIntervals(length)),
                                oneTile.machine, /*checking=*/true);
    TilePlan plan = variant.plan(PlanKind::Whole, length);
    ASSERT_TRUE(
        runsCodelet(plan, asSpans && length > 1 ? "_spans" : "_grains"));

    TileVariant planned = variant;
    planned.plan = [&](PlanKind, const TileRows &) { return plan; };
    LoadedVariant loaded(stream->device().shared_from_this(), signature,
                         planned);
    auto finds = [&](const Array &row) {
      Operands operands(*stream, signature, {row, {}});
      loaded.launch(*stream,
                    tally::bind(signature, operands.call, stream->device()));
      return operands.collect()[0][0];
    };

    Array clean = random.array(dtype, length, Flavour::Wide);
    for (uint64_t position = 0; position < length; ++position)
      for (double bad : {NAN, INFINITY, -INFINITY}) {
        Array row = clean;
        row[position] = encode(dtype, bad);
        ASSERT_EQ(finds(row), std::isnan(bad) || name == "has_nan_or_inf")
            << bad << " at " << position;
      }
    ASSERT_EQ(finds(clean), 0u);
    plan = overNaNs(plan);
    ASSERT_EQ(finds(clean), 0u);
  }
}

static void testMappings(const Subject &subject) {
  Random random(subject.signature().name);
  for (size_t size : {0, 1, 37, 1024, 2500, 9001})
    expectConformsWhenMapped(
        subject,
        subject.sample(random, size,
                       random.pick({Flavour::Wide, Flavour::Needle})),
        random);
}

static const TestFamily family([] {
  for (const char *name : {"has_nan", "has_nan_or_inf"})
    for (DType dtype : {DType::F16, DType::F32})
      for (bool asSpans : {false, true})
        addTest("Check",
                "Rule3_EveryPosition_" + LibraryEntry{name, dtype, {}}.name() +
                    (asSpans ? "_2D/tile" : "_1D/tile"),
                [=] { testEveryPosition(name, dtype, asSpans); });

  for (const char *name :
       {"Rule5_OperandOrder_i8", "Rule4_ThreeStages", "Rule6_IndexWritten"})
    addTest("Mapping", std::string(name) + "/tile",
            [name] { testMappings(Subject(corpusText(name))); });
  for (const LibraryEntry &entry :
       std::vector<LibraryEntry>{{"sum", DType::I8, {}},
                                 {"sum", DType::F16, {}},
                                 {"argmax", DType::F32, {}},
                                 {"scale_check", DType::F16, {}},
                                 {"combine_max", DType::U8, {}}})
    addTest("Mapping", "Rule7_" + entry.name() + "/tile",
            [entry] { testMappings(Subject(entry.build())); });
});
