#ifndef TALLY_RUNTIME_CPU_CPUMODULE_H
#define TALLY_RUNTIME_CPU_CPUMODULE_H

#include "runtime/Device.h"

namespace tally {

/// An ELF object, linked into this process until it is dropped. The
/// object sees no symbol of the process.
class CpuModule final : public Module {
public:
  CpuModule(const std::string &object, const std::vector<std::string> &names);
  ~CpuModule() override;

  template <typename Function>
  Function function(unsigned position) const {
    return reinterpret_cast<Function>(functions[position]);
  }

private:
  class Linker;

  std::unique_ptr<Linker> linker;
  std::vector<void *> functions;
};

} // namespace tally

#endif // TALLY_RUNTIME_CPU_CPUMODULE_H
