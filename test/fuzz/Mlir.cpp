// MLIR text: the limits, the dialect's parsers and verifiers, and the import of
// linalg. What they accept is lowered, since the passes rely on them.

#include "tally/Kernel.h"
#include "test/fuzz/Fuzzer.h"

#include <array>
#include <optional>

using namespace tally;
using namespace tally::fuzz;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::optional<Kernel> kernel;
  wasAccepted = accepts(
      [&] { kernel = Kernel::fromSource(std::string(asText(data, size))); });
  constexpr std::array targets = {"cpu", "sm_90", "ipu-mk2"};
  if (kernel)
    accepts(
        [&] { kernel->emit(targets[size % targets.size()], Format::Mlir); });
  return 0;
}
