#include "tools/bench/TallyContender.h"

#include "StatisticsSource.h"
#include "compiler/jit/Kernel.h"
#include "tools/bench/Data.h"

#include <cstring>

namespace tally::bench {

static Kernel kernelFor(const Job &job) {
  const Work &work = job.row.work;
  Kernel kernel =
      work.op == Op::Statistics
          ? Kernel::fromSource(statisticsSource, "examples/statistics.mlir")
          : Kernel::fromLibrary(kernelName(work.op), work.dtype);
  return job.schedule.empty() ? kernel : withSchedule(kernel, job.schedule);
}

/// Result i, if it is a scalar, goes to word i of Operands::results.
static Call makeCall(const Signature &signature, const Work &work,
                     const Device &device, const Operands &operands) {
  auto tensor = [&](std::byte *data) {
    return View{&device, data, work.dtype, {work.count}};
  };
  Call call;
  call.arguments.emplace_back(tensor(operands.a));
  if (work.traffic() == Traffic::TwoReadsOneWrite)
    call.arguments.emplace_back(tensor(operands.b));
  if (work.op == Op::ScaleCheck)
    call.arguments.emplace_back(
        Scalar{DType::F32, floatBits(DType::F32, scale)});

  for (const Parameter &result : signature.results) {
    std::byte *word = operands.results + call.results.size() * sizeof(uint64_t);
    if (result.inPlaceOf)
      call.results.emplace_back(Omitted{});
    else if (result.isTensor)
      call.results.emplace_back(tensor(operands.out));
    else
      call.results.emplace_back(View{&device, word, result.dtype, {}});
  }
  return call;
}

static std::vector<Number> decode(const Signature &signature,
                                  const std::byte *words) {
  std::vector<Number> values;
  for (const Parameter &result : signature.results) {
    uint64_t bits = 0;
    std::memcpy(&bits, words, sizeof(bits));
    words += sizeof(bits);
    if (!result.isTensor)
      values.push_back(valueOf(result.dtype, bits));
  }
  return values;
}

Contender compileTally(const Job &job, const Platform &platform) {
  Kernel kernel = kernelFor(job);
  auto launch = [kernel, &platform](const Work &work,
                                    const Operands &operands) {
    kernel.launch(*platform.stream, makeCall(kernel.signature(), work,
                                             *platform.device, operands));
  };
  const Work &work = job.row.work;
  launch({work.op, work.dtype, leafSize}, platform.operandsAt(0));
  return {"Tally", std::bind_front(launch, work),
          std::bind_front(decode, kernel.signature())};
}

} // namespace tally::bench
