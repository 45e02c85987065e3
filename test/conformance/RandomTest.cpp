// Seeded random programs and calls against the interpreter.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/random/Shrink.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <cstdlib>
#include <iostream>

using namespace conformance;
using namespace tally;

/// Shrinking takes seconds, and one fault may fail thousands of seeds.
static constexpr unsigned mostShrunk = 3;

static void testSeed(Stream &stream, uint64_t seed) {
  std::string command = llvm::formatv(
      "TALLY_RANDOM_SEEDS={0}+1 tally-conformance --gtest_filter='Random.{1}'",
      seed, testing::UnitTest::GetInstance()->current_test_info()->name());
  Case drawn = randomCase(seed, targetOf(stream.device()));
  llvm::PrettyStackTraceFormat onCrash(
      "%s\n%s%s", command.c_str(), drawn.text.c_str(), drawn.schedule.c_str());
  Rig rig = {stream};
  std::optional<Failure> failure = findFailure(drawn, rig);
  if (!failure)
    return;
  static unsigned failures = 0;
  if (++failures <= mostShrunk)
    failure = shrink(std::move(*failure), rig);
  ADD_FAILURE() << "seed " << seed << ": " << failure->describe()
                << "to run it again: " << command;
}

static const TestFamily family([] {
  uint64_t first = 0, count = quickSeeds;
  if (const char *setting = std::getenv("TALLY_RANDOM_SEEDS")) {
    auto [from, many] = llvm::StringRef(setting).split('+');
    if (from.getAsInteger(10, first) || many.getAsInteger(10, count)) {
      std::cerr << "TALLY_RANDOM_SEEDS takes a first seed and a count, such as "
                   "1000+20000, not '"
                << setting << "'\n";
      std::exit(2);
    }
  }
  llvm::setBugReportMsg("The test crashed.\n");
  llvm::EnablePrettyStackTrace();
  for (uint64_t seed = first; seed - first < count; ++seed)
    addDeviceTest("Random", "Rule7_Seed" + std::to_string(seed),
                  [seed](Stream &stream) { testSeed(stream, seed); });
});
