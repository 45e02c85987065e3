// A row gives the same bits however it is found. The first tests need no
// interpreter; the others take any program through any kind of call.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/Lengths.h"
#include "test/conformance/programs/RandomProgram.h"
#include "test/conformance/programs/RowKernels.h"

using namespace conformance;
using namespace tally;

static void testOneRow(Trial &trial, uint64_t length) {
  const Signature &signature = trial.signature();
  Arrays arguments;
  for (const Parameter &parameter : signature.arguments)
    arguments.push_back(trial.random.array(
        parameter.dtype, parameter.isTensor ? length : 1, Flavour::Tame));
  Arrays alone = trial.subject.run(trial.stream, arguments);

  auto test = [&](Scene scene, size_t row) {
    fill(scene, trial.random);
    setRow(scene, row, arguments);
    SCOPED_TRACE(scene.describe());
    trial.subject.expectResults({arguments, alone},
                                run(trial.subject, trial.stream, scene)[row]);
  };
  Style style = {.scalars = Scalars::InMemory};
  Array lengths = {3, 0, length, 1100};
  test(Scene::ofArrays(signature, {4, length}, Axes{{1}}, style), 2);
  test(Scene::ofArrays(signature, {length, 4}, Axes{{0}}, style), 2);
  test(Scene::ofArrays(signature, {length + 1110}, cutsOf(lengths, 2), style),
       2);
  test(Scene::ofLists(signature, membersOf(lengths), Each(), style), 2);
  test(Scene::ofLists(signature, membersOf({length}), Whole(), style), 0);
}

static std::vector<size_t> someAxes(Random &random, size_t rank,
                                    unsigned chances) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < rank; ++axis)
    if (random.oneIn(chances))
      axes.insert(axes.begin() + random.between(0, axes.size()), axis);
  return axes;
}

static Layout randomLayout(Random &random, size_t rank) {
  if (random.oneIn(2))
    return {};
  return {.innermost = someAxes(random, rank, 2),
          .flipped = someAxes(random, rank, 4),
          .repeated = someAxes(random, rank, 8),
          .step = random.pick({1U, 1U, 1U, 2U}),
          .padding = random.pick({0U, 0U, 0U, 1U, 8U, 16U}),
          .start = random.oneIn(2) ? Start::Aligned : random.pick(starts)};
}

static Shape randomShape(Random &random, size_t rank, uint64_t most) {
  Shape shape;
  while (shape.size() < rank) {
    uint64_t extent = random.pick({random.between(1, 5), random.between(6, 70),
                                   16 * random.between(1, 200)});
    extent = std::min(extent, most / countOf(shape));
    shape.insert(shape.begin() + random.between(0, shape.size()), extent);
  }
  return shape;
}

static void testRandomCall(Trial &trial, unsigned kind) {
  Random &random = trial.random;
  size_t rank = random.between(1, 3);
  Style style = Style::choose(
      random, {randomLayout(random, rank + 1), randomLayout(random, rank + 1)});
  style.perRow = randomLayout(random, rank);
  if (kind < 2) {
    std::vector<size_t> axes = someAxes(random, rank + 1, 2);
    trial.onArrays(randomShape(random, rank + 1, 12000),
                   Axes{{axes.begin(), axes.end()}}, style);
  } else if (kind == 2) {
    Cuts cuts = cutsOf(paretoLengths(random, 200, 5000), random.between(0, 9),
                       random.pick({DType::I32, DType::U64}));
    trial.onArrays({cuts.offsets.back() / 7 + 1, 7}, cuts, style);
  } else {
    std::vector<MemberStyle> members = membersOf(tinyLengths(random, 20, 3));
    for (unsigned i = 0; i < 4; ++i)
      members[random.between(0, 19)].shape = randomShape(random, rank, 2500);
    trial.onLists(members, kind == 3 ? Scene::Rows(Each()) : Whole(), style);
  }
}

/// Axes, twice, then segments, each member, and a whole list.
static constexpr unsigned kindsOfCall = 5;

static void addRandomTests() {
  for (unsigned seed = 0; seed < 30; ++seed)
    addDeviceTest("RowsRandom", "Rule7_Seed" + std::to_string(seed),
                  [seed](Stream &stream) {
                    std::string text =
                        randomProgram(seed, typesOf(stream.device()));
                    SCOPED_TRACE(text);
                    Subject subject(text);
                    Trial trial = {subject, stream, Random(seed)};
                    testRandomCall(trial, seed % kindsOfCall);
                  });

  for (const Program &program : corpus())
    if (Random(program.name).oneIn(3))
      addDeviceTest("RowsCorpus", program.name, [&program](Stream &stream) {
        Subject subject(program.text);
        Trial trial = {subject, stream, Random(program.name + " rows")};
        testRandomCall(trial, trial.random.between(0, kindsOfCall - 1));
      });
}

static const TestFamily family([] {
  using enum RowKernel;
  for (uint64_t length : {20, 1500, 40004})
    addRowTests("RowsSameBits", "Rule7_Length" + std::to_string(length),
                {Hash, length == 1500 ? Health : Stages},
                [length](Trial &trial) { testOneRow(trial, length); });
  addRandomTests();
});
