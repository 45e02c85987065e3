#include "runtime/cuda/CudaModule.h"

#include "tally/Error.h"

#include <array>
#include <mutex>
#include <sstream>

namespace tally::cuda {

static std::string ptxVersionOf(const std::string &ptx) {
  std::istringstream words(ptx);
  std::string word;
  while (words >> word)
    if (word == ".version" && words >> word)
      return word;
  return "unknown";
}

static CUmod_st *compile(const Driver &driver, const std::string &ptx) {
  std::array<char, 8192> log = {};
  std::array options = {JitOption::ErrorLog, JitOption::ErrorLogBytes};
  std::array<void *, 2> values = {log.data(),
                                  reinterpret_cast<void *>(log.size() - 1)};
  CUmod_st *module = nullptr;
  Result result = driver.moduleLoadDataEx(&module, ptx.c_str(), options.size(),
                                          options.data(), values.data());
  if (result == Result::Success)
    return module;

  std::string message = "cannot load GPU code: ";
  if (result == Result::UnsupportedPtxVersion)
    message += "the NVIDIA driver, for CUDA " + driver.version() +
               ", is too old for PTX " + ptxVersionOf(ptx) + ": ";
  message += driver.describe(result);
  if (log[0] != '\0')
    message.append("\n").append(log.data());
  throw Error(message);
}

struct CodeLoader::Unused {
  std::mutex mutex;
  std::vector<CUmod_st *> handles;
};

CodeLoader::CodeLoader(const Context &context)
    : context(context), unused(std::make_shared<Unused>()) {}

/// Unloads nothing: this may be in a capture, which under compute-sanitizer an
/// unload would ruin.
std::shared_ptr<Code> CodeLoader::load(const Variant &variant) {
  const Driver &driver = context.driver;
  Context::Scope scope(context);
  CUmod_st *handle = compile(driver, variant.code);
  std::shared_ptr<Code> code(new Code, [unused = unused](Code *code) {
    std::lock_guard lock(unused->mutex);
    unused->handles.push_back(code->handle);
    delete code;
  });
  code->handle = handle;

  for (const std::string &name : variant.functions)
    driver.check(driver.moduleGetFunction(&code->functions.emplace_back(),
                                          handle, name.c_str()),
                 "load the GPU function '" + name + "'");
  return code;
}

void CodeLoader::unloadUnused() {
  std::vector<CUmod_st *> handles;
  {
    std::lock_guard lock(unused->mutex);
    handles.swap(unused->handles);
  }
  Context::Scope scope(context);
  for (CUmod_st *handle : handles)
    context.driver.moduleUnload(handle);
}

CudaModule::~CudaModule() {
  shared->isDropped = true;
  shared.reset();
  loader.unloadUnused();
}

} // namespace tally::cuda
