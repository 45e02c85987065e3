// Rows over axes, at every size for which the compiler has a strategy, and in
// every layout.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/RowKernels.h"

using namespace conformance;
using namespace tally;
using enum RowKernel;

/// Rows up to this long have a size class for each power of two.
static constexpr unsigned longestBits = 13;

/// The ends of a size class, and lengths that fill whole vectors.
static Array lengthsOfClass(unsigned bits) {
  if (bits == 2)
    return {1, 2, 3, 4};
  uint64_t top = uint64_t(1) << bits;
  return {top / 2 + 1, top / 4 * 3, top - 1, top};
}

static void testAlongMemory(Trial &trial, unsigned bits) {
  // About this many elements: the most fill several groups, but not the last.
  Array totals = {0, 3000, 3000, 40000};
  std::ranges::rotate(totals, totals.begin() + trial.random.between(0, 3));
  for (uint64_t length : lengthsOfClass(bits)) {
    trial.onArrays({totals.back() / length + 3, length}, Axes{{1}},
                   Style::choose(trial.random));
    totals.pop_back();
  }
}

static void testColumns(Trial &trial, uint64_t columns, unsigned bits) {
  // Scalars for each row lie across too, so a mix of styles costs compiles.
  Style style = Style::choose(trial.random);
  for (uint64_t length : lengthsOfClass(bits))
    trial.onArrays({length, columns}, Axes{{0}}, style);
}

static void addShortRows() {
  for (unsigned bits = 2; bits <= longestBits; ++bits) {
    RowKernels kernels = {Hash, Stages};
    // Each of the others takes every third class.
    for (RowKernel kernel :
         {ByteHash, Argmax, Health, ScaleCheck, Map, OnlyScalars})
      if ((bits + static_cast<unsigned>(kernel)) % 3 == 0)
        kernels.push_back(kernel);
    addRowTests("RowsAxes", "Rule6_AlongMemory_Bits" + std::to_string(bits),
                kernels, [=](Trial &trial) { testAlongMemory(trial, bits); });
  }

  // The hash takes each length for two widths or more, and the others share one
  // length for each width.
  unsigned turn = 0;
  auto add = [&](uint64_t columns, unsigned bits, const RowKernels &kernels) {
    addRowTests("RowsAxes",
                "Rule6_Columns" + std::to_string(columns) + "_Bits" +
                    std::to_string(bits),
                kernels,
                [=](Trial &trial) { testColumns(trial, columns, bits); });
  };
  for (uint64_t columns : {1000, 2, 3, 4, 5, 17, 32, 33, 100, 128}) {
    for (unsigned bits = 2 + turn % 4; bits <= longestBits; bits += 4)
      add(columns, bits, {Hash});
    for (unsigned other : {2 * turn, 2 * turn + 1})
      add(columns, 2 + (3 + 5 * other) % (longestBits - 1),
          {rowKernels[1 + other % (rowKernels.size() - 1)]});
    ++turn;
  }
}

/// Rows that may be cut between groups, by how many there are.
static void addLongRows() {
  auto add = [](const std::string &suite, uint64_t rows, const Array &lengths,
                const RowKernels &kernels) {
    std::string count = std::to_string(rows);
    Style style = {.scalars = Scalars::PerRow};
    // A stride that is a power of two would make the harness miss every cache.
    if (rows >= 2048)
      style.tensors = {{.padding = 80}};
    Tiles tiles = suite == "Huge" ? Tiles::LeftOut : Tiles::Included;
    auto addShape = [&](const std::string &name, int64_t axis) {
      auto test = [=](Trial &trial) {
        for (uint64_t length : lengths)
          trial.onArrays(axis == 0 ? Shape{length, rows} : Shape{rows, length},
                         Axes{{axis}}, style);
      };
      addRowTests(suite, name + count, kernels, test, tiles);
    };
    addShape("Rule6_LongRows", -1);
    addShape("Rule6_LongColumns", 0);
  };
  add("RowsAxes", 2, {8193, 16384, 70001}, {Hash, ScaleCheck, Stages});
  add("RowsAxes", 3, {8200, 33000}, {Health, Map, OnlyScalars});
  add("RowsLarge", 4, {140000}, {Hash});
  add("RowsAxes", 5, {12288}, {Argmax});
  add("RowsLarge", 17, {20000}, {Hash});
  add("RowsLarge", 33, {9217}, {Stages});
  add("RowsLarge", 64, {8193, 16400}, {Hash, ScaleCheck});
  add("RowsLarge", 65, {8193, 16400}, {Hash, Stages});
  add("RowsLarge", 1000, {8208}, {Argmax});
  add("RowsLarge", 2048, {8208}, {ByteHash});
  add("RowsLarge", 2049, {8193}, {ByteHash});
  add("Huge", 2064, {8200}, {Stages});
  add("Huge", 32784, {8208}, {ByteHash});
  addRowTests(
      "Huge", "Rule6_LongRows32768", {ByteHash},
      [](Trial &trial) { trial.onArrays({32768, 8193}, Axes{{1}}); },
      Tiles::LeftOut);
}

namespace {

struct Case {
  std::string name;
  Shape shape;
  Scene::Rows rows;
  Style style = {};
  RowKernels kernels = {Hash, Map, Stages};
};

} // namespace

static std::vector<Case> shapeCases() {
  return {{"MiddleAxis", {5, 70, 36}, Axes{{1}}},
          {"OuterAxes", {9, 6, 131}, Axes{{0, 2}}},
          {"OuterAxesOfWholeVectors", {40, 3, 256}, Axes{{2, 0}}},
          {"InnerAxes", {7, 33, 35}, Axes{{-2, -1}}, {}, {Hash}},
          {"AlternateAxes", {3, 4, 5, 6, 7}, Axes{{1, 3}}, {.keepDims = true}},
          {"Rank8", {2, 3, 1, 2, 3, 2, 1, 5}, Axes{{0, 3, -3, 6}}, {}, {Hash}},
          {"AllAxes", {37, 41}, Axes{{1, 0}}, {.keepDims = true}, {Hash}},
          {"NoAxes", {37, 41}, Axes{}},
          {"Rank0", {}, Axes{}},
          {"AxisOfOne", {37, 1, 41}, Axes{{1}}, {}, {Hash}},
          {"OneRow", {1, 3000}, Axes{{1}}, {}, {Hash}},
          {"NoRows", {0, 100}, Axes{{1}}},
          {"NoColumns", {100, 3, 0}, Axes{{0}}},
          {"EmptyRows",
           {300, 0},
           Axes{{1}},
           {.scalars = Scalars::PerRow},
           rowKernels},
          {"EmptyColumns", {4, 0, 300}, Axes{{0, 1}}}};
}

static std::vector<Case> layoutCases() {
  const Layout dense, transposed = {.innermost = {1, 0}};
  const Layout flippedAndTransposed = {.innermost = {1, 0}, .flipped = {0, 1}};
  const RowKernels all = rowKernels;
  const Axes first = {{0}}, last = {{-1}};
  auto style = [](std::vector<Layout> tensors) {
    return Style{.tensors = std::move(tensors)};
  };
  auto perRow = [](Layout layout, bool keepDims = false) {
    return Style{.scalars = Scalars::PerRow,
                 .perRow = std::move(layout),
                 .keepDims = keepDims};
  };
  const Layout byteIn = {.start = Start::OneByteIn};
  return {
      {"Transposed", {45, 300}, last, style({transposed}), {Hash}},
      {"OneTransposed", {45, 304}, last, style({dense, transposed}), {Map}},
      {"ResultTransposed",
       {48, 300},
       first,
       style({dense, dense, transposed}),
       {Map}},
      {"Permuted",
       {6, 20, 35},
       Axes{{0, 1}},
       style({{.innermost = {1, 2, 0}}})},
      {"FlippedRows", {45, 300}, last, style({{.flipped = {1}}})},
      {"FlippedOrder", {45, 320}, last, style({{.flipped = {0}}}), {Hash}},
      {"FlippedColumns", {300, 48}, first, style({{.flipped = {0}}}), {Hash}},
      {"FlippedAndTransposed",
       {45, 1300},
       last,
       style({flippedAndTransposed}),
       all},
      {"WholeTransposed", {45, 300}, Whole(), style({transposed}), all},
      {"WholeFlipped", {70001}, Whole(), style({{.flipped = {0}}})},
      {"WholePadded", {90, 3, 112}, Whole(), style({{.padding = 16}})},
      {"RepeatedElement", {45, 300}, last, style({{.repeated = {1}}}), {Hash}},
      {"RepeatedRow", {45, 300}, last, style({{.repeated = {0}}}), {Hash}},
      {"RepeatedScalar",
       {3, 3},
       Whole(),
       style({{.repeated = {0, 1}}}),
       {Hash}},
      {"EveryThird", {45, 300}, last, style({{.step = 3}})},
      {"EveryOtherColumn", {300, 45}, first, style({{.step = 2}})},
      {"Padded", {45, 304}, last, style({{.padding = 16}})},
      {"PaddedByElements", {45, 304}, last, style({{.padding = 4}}), {Hash}},
      {"PaddedByBytes", {45, 304}, last, style({{.padding = 1}})},
      {"PaddedColumns", {300, 30}, first, style({{.padding = 8}})},
      {"OneElementIn",
       {45, 304},
       last,
       style({{.start = Start::OneElementIn}})},
      {"ColumnsOneByteIn", {300, 48}, first, style({byteIn})},
      {"BroadcastRow",
       {45, 304},
       last,
       style({dense, {.broadcast = {0}}}),
       {Map}},
      {"BroadcastColumn",
       {45, 304},
       last,
       style({dense, {.broadcast = {1}}}),
       {Map}},
      {"BroadcastAcross",
       {304, 48},
       first,
       style({dense, {.broadcast = {0}}}),
       {Map}},
      {"BroadcastScalar",
       {3, 3},
       Whole(),
       style({dense, {.broadcast = {0, 1}}}),
       {Map}},
      {"BroadcastBoth",
       {45, 7, 30},
       Axes{{1}},
       style({{.broadcast = {2}}, {.broadcast = {0, 1}}}),
       {Map}},
      {"ScalarsStrided",
       {300, 45},
       last,
       perRow({.flipped = {0}, .step = 3}),
       {Hash, OnlyScalars}},
      {"ScalarsTransposed",
       {6, 40, 36},
       Axes{{1}},
       perRow(transposed),
       {Hash, ScaleCheck}},
      {"ScalarsBroadcast",
       {6, 40, 36},
       last,
       perRow({.broadcast = {0}}),
       {Hash, Map}},
      {"ScalarsBroadcastWithDims",
       {6, 40, 36},
       first,
       perRow({.broadcast = {2}}, true),
       {Hash}},
      {"ScalarsOneByteIn", {300, 48}, first, perRow(byteIn), {Hash, Stages}},
      {"ResultsOnArguments",
       {45, 9000},
       last,
       {.tensors = {{.flipped = {0}, .step = 2}},
        .scalars = Scalars::PerRow,
        .resultsOnArguments = true},
       {Hash, Map, ScaleCheck, OnlyScalars}}};
}

static const TestFamily family([] {
  addShortRows();
  addLongRows();
  for (const std::vector<Case> &cases : {shapeCases(), layoutCases()})
    for (const Case &each : cases)
      addRowTests("RowsAxes", "Rule9_" + each.name, each.kernels,
                  [each](Trial &trial) {
                    trial.onArrays(each.shape, each.rows, each.style);
                  });
});

DEVICE_TEST(RowsAxes, Rule9_FieldsOfAnArrayOfStructs) {
  const Subject &subject = subjectOf(Map);
  Random random(9);
  // The struct is {i32 a; i16 b; i32 y;}, and then the same without padding.
  for (auto [size, y] : {std::pair(12U, 8), {10U, 6}})
    for (const Scene::Rows &rows : {Scene::Rows(), Scene::Rows(Axes{{0}})}) {
      Scene scene = Scene::ofArrays(subject.signature(), {50, 33}, rows);
      Region structs = scene.image.place(DType::U8, {50, 33}, {.step = size},
                                         Image::Use::Written);
      auto field = [&](DType dtype, int64_t offset) {
        return Region{dtype, structs.start + offset, structs.shape,
                      structs.strides};
      };
      scene.operands = {field(DType::I32, 0), field(DType::I16, 4),
                        Scalar{DType::I32, 0}, field(DType::I32, y)};
      expectConforms(subject, stream, scene, random);
    }
}
