#include "compiler/jit/AheadOfTime.h"

#include "compiler/host/Processor.h"
#include "compiler/jit/Kernel.h"

using namespace tally;

Executable tally::compileExecutable(const Kernel &kernel,
                                    const std::string &target,
                                    const std::set<RowForm> &forms) {
  if (target.starts_with("ipu"))
    throw Error("an executable is for CPUs and GPUs, not " + target);
  Executable executable = {kernel.signature(), target, {}, kernel.source(), {}};
  std::shared_ptr<Device> cpu;
  if (const auto *processor = mlir::tally::findProcessor(target)) {
    cpu = openCpu(/*threads=*/1);
    executable.target = cpu->target();
    executable.features = processor->features;
  }

  // In this order a form comes before its less aligned twins.
  std::set<RowForm> used;
  for (const RowForm &form : forms) {
    VariantKey key = {form};
    if (cpu)
      DeviceImpl::of(*cpu).generalize(key);
    used.insert(key.form);
  }
  for (const RowForm &form : used)
    executable.variants.push_back(compileVariant(kernel, target, form));
  return executable;
}
