#include "runtime/cuda/CudaModule.h"

#include "tally/Error.h"

#include <algorithm>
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

namespace {

/// The options that make the driver's compiler keep a log of its errors.
struct ErrorLog {
  ErrorLog() = default;
  ErrorLog(const ErrorLog &) = delete;

  void check(const Driver &driver, Result result,
             const std::string &ptx) const {
    if (result == Result::Success)
      return;
    std::string message = "cannot load GPU code: ";
    if (result == Result::UnsupportedPtxVersion)
      message += "the NVIDIA driver, for CUDA " + driver.version() +
                 ", is too old for PTX " + ptxVersionOf(ptx) + ": ";
    message += driver.describe(result);
    if (text[0] != '\0')
      message.append("\n").append(text.data());
    throw Error(message);
  }

  std::array<char, 8192> text = {};
  std::array<JitOption, 2> options = {JitOption::ErrorLog,
                                      JitOption::ErrorLogBytes};
  std::array<void *, 2> values = {text.data(),
                                  reinterpret_cast<void *>(text.size() - 1)};
};

} // namespace

static CUmod_st *compile(const Driver &driver, const std::string &code) {
  ErrorLog log;
  CUmod_st *module = nullptr;
  log.check(driver,
            driver.moduleLoadDataEx(&module, code.c_str(), log.options.size(),
                                    log.options.data(), log.values.data()),
            code);
  return module;
}

std::string assemblePtx(const Context &context, std::string ptx) {
  const Driver &driver = context.driver;
  Context::Scope scope(context);
  ErrorLog log;
  auto check = [&](Result result) { log.check(driver, result, ptx); };

  CUlinkState_st *state = nullptr;
  check(driver.linkCreate(log.options.size(), log.options.data(),
                          log.values.data(), &state));
  std::unique_ptr<CUlinkState_st, decltype(driver.linkDestroy)> owner(
      state, driver.linkDestroy);
  check(driver.linkAddData(state, JitInput::Ptx, ptx.data(), ptx.size() + 1,
                           "kernel.ptx", 0, nullptr, nullptr));
  void *cubin = nullptr;
  size_t bytes = 0;
  check(driver.linkComplete(state, &cubin, &bytes));
  return {static_cast<const char *>(cubin), bytes};
}

struct CodeLoader::Unused {
  std::mutex mutex;
  std::vector<CUmod_st *> handles;
};

CodeLoader::CodeLoader(const Context &context)
    : context(context), unused(std::make_shared<Unused>()) {}

std::shared_ptr<Code> CodeLoader::load(const Variant &variant) {
  unloadUnused();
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
  code->setsStatus = std::ranges::count(variant.whole.terms, Term::Kind::Status,
                                        &Term::kind) != 0;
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
