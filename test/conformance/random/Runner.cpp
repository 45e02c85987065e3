#include "test/conformance/random/Runner.h"
#include "tally/Error.h"
#include "test/conformance/harness/StagedScene.h"
#include "test/conformance/harness/Tiles.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest-spi.h>

using namespace conformance;
using namespace tally;

bool Fault::isLike(const Fault &other) const {
  auto words = [](std::string text) {
    text.resize(std::min(text.find('\n'), text.size()));
    std::erase_if(text, llvm::isDigit);
    return text;
  };
  return isError == other.isError &&
         (!isError || words(message) == words(other.message));
}

Runner::Runner(const Case &given, const Rig &rig)
    : subject(given.text), kernel(subject.kernel()),
      stream(&rig.stream, [](Stream *) {}) {
  if (rig.tamper)
    kernel = Kernel::fromSource(rig.tamper(given.text), "tampered.mlir");
  if (!given.schedule.empty())
    kernel = withSchedule(kernel, given.schedule);
  if (given.mappedTiles != 0)
    kernel = withMapping(kernel, given.mapping());
  if (given.machine)
    stream = openTileStream(*given.machine);
}

std::optional<Fault> Runner::run(const Scene &scene) const {
  testing::TestPartResultArray failures;
  try {
    testing::ScopedFakeTestPartResultReporter intercept(&failures);
    StagedScene staged(*stream, scene);
    kernel.launch(*stream, staged.call);
    staged.expectConforms(subject);
  } catch (const Error &error) {
    return Fault{error.what(), /*isError=*/true};
  }
  if (failures.size() == 0)
    return std::nullopt;
  llvm::StringRef message = failures.GetTestPartResult(0).message();
  message.consume_front("Failed\n");
  return Fault{message.trim().str()};
}
