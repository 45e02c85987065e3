// The corpus against the interpreter, under several schedules, machines,
// mappings and thread counts.

#include "test/conformance/programs/Corpus.h"
#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/harness/Tiles.h"

using namespace conformance;
using namespace tally;

static void testProgram(Stream &stream, const Program &program) {
  Subject subject(program.text);
  subject.stopIfRefused(stream);
  Random random(program.name);
  std::vector<Sample> samples;
  for (size_t size : {0, 1, 2, 31, 33, 1023, 1024, 1025, 3072})
    samples.push_back(subject.sample(random, size, random.pick(flavours)));
  for (Flavour flavour : flavours)
    samples.push_back(
        subject.sample(random, random.between(4096, 6000), flavour));
  samples.push_back(
      subject.sample(random, random.between(17000, 24000), Flavour::Wide));

  auto test = [&](const Variation &variation, Start start) {
    for (const Sample &sample : samples)
      variation.subject.expectConforms(*variation.stream, sample,
                                       Placement::choose(random, start));
  };
  Variation plain = plainVariation(subject, stream);
  test(plain, Start::Aligned);
  test(plain, random.pick({Start::OneElementIn, Start::OneByteIn}));
  if (isTile(stream)) {
    size_t size = random.between(2048, 6000);
    expectConformsWhenMapped(
        subject, subject.sample(random, size, Flavour::Wide), random);
    return;
  }
  for (const Variation &variation : fixedVariations(subject, stream))
    test(variation, Start::Aligned);
}

static void testThreadCounts(const Program &program) {
  Subject subject(program.text);
  Random random(program.name);
  Sample sample = subject.sample(random, 5 * 32768 + 1234, Flavour::Tame);
  for (unsigned threads : {1, 2, 3, 7, 32}) {
    std::shared_ptr<Device> cpu = openCpu(threads);
    SCOPED_TRACE(std::to_string(threads) + " threads");
    subject.expectConforms(*cpu->createStream(), sample,
                           Placement::choose(random, Start::Aligned));
  }
}

static const TestFamily family([] {
  for (const Program &program : corpus())
    addDeviceTest("Corpus", program.name,
                  [&program](Stream &stream) { testProgram(stream, program); });

  for (std::string name :
       {"Rule5_OperandOrder_i8", "Rule4_TwoStages", "unscale"})
    addTest("Threads", "Rule7_" + name + "/cpu",
            [name] { testThreadCounts({name, corpusText(name)}); });
});
