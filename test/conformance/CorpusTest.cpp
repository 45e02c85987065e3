// The corpus against the interpreter, under several schedules and thread
// counts.

#include "test/conformance/programs/Corpus.h"
#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Subject.h"

using namespace conformance;
using namespace tally;

static void testProgram(Stream &stream, const Program &program) {
  Subject subject(program.text);
  Random random(program.name);
  std::vector<Sample> samples;
  for (size_t size : {0, 1, 2, 31, 33, 1023, 1024, 1025, 3072})
    samples.push_back(subject.sample(random, size, random.pick(flavours)));
  for (Flavour flavour : flavours)
    samples.push_back(
        subject.sample(random, random.between(4096, 6000), flavour));
  samples.push_back(
      subject.sample(random, random.between(17000, 24000), Flavour::Wide));

  auto test = [&](const Subject &scheduled, Start start) {
    for (const Sample &sample : samples)
      scheduled.expectConforms(stream, sample,
                               Placement::choose(random, start));
  };
  test(subject, Start::Aligned);
  test(subject, random.pick({Start::OneElementIn, Start::OneByteIn}));
  for (const std::string &schedule : fixedSchedules(stream.device()))
    test(subject.withSchedule(schedule), Start::Aligned);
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
