#include "tools/bench/TallyContender.h"

#include "compiler/jit/Kernel.h"
#include "tools/bench/Scratch.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace tally::bench {

static std::vector<Number> decode(const std::vector<DType> &types,
                                  const std::byte *words) {
  std::vector<Number> values;
  for (DType dtype : types) {
    uint64_t bits = 0;
    std::memcpy(&bits, words, sizeof(bits));
    words += sizeof(bits);
    values.push_back(valueOf(dtype, bits));
  }
  return values;
}

TallyContender compileTally(const Task &task, const std::string &schedule,
                            const Platform &platform) {
  Kernel kernel = task.kernel();
  if (!schedule.empty())
    kernel = withSchedule(kernel, schedule);

  // The results that the task leaves out each get a word of Operands::results.
  const Device &device = *platform.device;
  size_t placed = task.call(device, platform.operandsAt(0)).results.size();
  std::vector<DType> scalars;
  for (const Parameter &result :
       llvm::drop_begin(kernel.signature().results, placed))
    scalars.push_back(result.dtype);

  auto callOn = [=, &task, &device](const Operands &operands) {
    Call call = task.call(device, operands);
    for (auto [i, dtype] : llvm::enumerate(scalars))
      call.results.emplace_back(
          View{&device, operands.results + i * sizeof(uint64_t), dtype, {}});
    return call;
  };
  auto launch = [=, &platform](const Operands &operands) {
    kernel.launch(*platform.stream, callOn(operands));
  };
  launch(platform.operandsAt(0));
  return {{"Tally", launch, std::bind_front(decode, scalars)},
          scratchOf(kernel, callOn(platform.operandsAt(0)), *platform.device)};
}

} // namespace tally::bench
