#include "runtime/cuda/CudaModule.h"

#include "tally/Error.h"

#include <array>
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

CudaModule::CudaModule(const Context &context, const Variant &variant) {
  const Driver &driver = context.driver;
  Context::Scope scope(context);
  handle = {compile(driver, variant.code), [&context](CUmod_st *module) {
              Context::Scope scope(context);
              context.driver.moduleUnload(module);
            }};
  for (const std::string &name : variant.functions)
    driver.check(driver.moduleGetFunction(&functions.emplace_back(),
                                          handle.get(), name.c_str()),
                 "load the GPU function '" + name + "'");
}

} // namespace tally::cuda
