#ifndef TALLY_RUNTIME_CPU_CPUMODULE_H
#define TALLY_RUNTIME_CPU_CPUMODULE_H

#include "runtime/Device.h"

namespace tally {

/// A variant's ELF object, linked into this process until it is dropped. The
/// object sees no symbol of the process.
class CpuModule final : public Module {
public:
  using Function = void (*)(const uint64_t *arguments, uint64_t group);

  explicit CpuModule(const Variant &variant);
  ~CpuModule() override;

  Function function(unsigned position) const { return functions[position]; }

private:
  class Linker;

  std::unique_ptr<Linker> linker;
  std::vector<Function> functions;
};

} // namespace tally

#endif // TALLY_RUNTIME_CPU_CPUMODULE_H
