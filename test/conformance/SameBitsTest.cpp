// A row gives the same bits however it is found. The first tests need no
// interpreter; the others take the corpus through any kind of call.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/RowKernels.h"
#include "test/conformance/random/RandomCall.h"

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

static void addCorpusTests() {
  for (const Program &program : corpus())
    if (Random(program.name).oneIn(3))
      addDeviceTest("RowsCorpus", program.name, [&program](Stream &stream) {
        Subject subject(program.text);
        subject.stopIfRefused(stream);
        Random random(program.name + " rows");
        std::vector<RandomCall> calls;
        // Other suites run the corpus on one row.
        do
          calls = randomCalls(random, subject.signature(),
                              typesOf(stream.device()));
        while (!calls[0].hasLists &&
               std::holds_alternative<Whole>(calls[0].rows));
        for (const RandomCall &call : calls)
          expectConforms(subject, stream, call.makeScene(subject.signature()));
      });
}

static const TestFamily family([] {
  using enum RowKernel;
  for (uint64_t length : {20, 1500, 40004})
    addRowTests("RowsSameBits", "Rule7_Length" + std::to_string(length),
                {Hash, length == 1500 ? Health : Stages},
                [length](Trial &trial) { testOneRow(trial, length); });
  addCorpusTests();
});
