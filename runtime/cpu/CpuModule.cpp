#include "runtime/cpu/CpuModule.h"

#include "tally/Error.h"

#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

namespace orc = llvm::orc;

namespace tally {

/// An ORC session of its own for one object, so that modules share no lock.
class CpuModule::Linker {
public:
  Linker() {
    session.setErrorReporter([this](llvm::Error error) {
      log += llvm::toString(std::move(error)) + "; ";
    });
  }
  ~Linker() { llvm::consumeError(session.endSession()); }

  void add(const std::string &object) {
    if (llvm::Error error =
            layer.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)))
      fail(std::move(error));
  }

  void *lookUp(const std::string &name) {
    auto symbol = session.lookup({&library}, name);
    if (!symbol)
      fail(symbol.takeError());
    return symbol->getAddress().toPtr<void *>();
  }

private:
  [[noreturn]] void fail(llvm::Error error) const {
    throw Error("cannot load host code: " + log +
                llvm::toString(std::move(error)));
  }

  std::unique_ptr<orc::ExecutorProcessControl> controlThisProcess() const {
    auto control = orc::SelfExecutorProcessControl::Create(
        nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
    if (!control)
      fail(control.takeError());
    return std::move(*control);
  }

  /// The causes of a failed link, which ORC reports apart from the failure.
  std::string log;
  orc::ExecutionSession session{controlThisProcess()};
  orc::ObjectLinkingLayer layer{session};
  orc::JITDylib &library = session.createBareJITDylib("kernel");
};

CpuModule::CpuModule(const std::string &object,
                     const std::vector<std::string> &names)
    : linker(std::make_unique<Linker>()) {
  linker->add(object);
  for (const std::string &name : names)
    functions.push_back(linker->lookUp(name));
}

CpuModule::~CpuModule() = default;

} // namespace tally
