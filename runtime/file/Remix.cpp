#include "runtime/file/Remix.h"

#include "runtime/PerThread.h"

#include <algorithm>

namespace tally {
namespace {

using Mixes = std::vector<std::vector<DType>>;

/// Numbers the mixes of a call as the code does.
class RemixingRunner final : public PlanRunner {
public:
  RemixingRunner(Device &device, const Variant &variant, const Mixes &passed)
      : runner(loadRunner(device, variant)), mixes(variant.form.mixes) {
    for (const std::vector<DType> &mix : passed)
      positions.push_back(std::ranges::find(mixes, mix) - mixes.begin());
  }

  unsigned stateBytes() const override { return runner->stateBytes(); }
  void run(Stream &stream, const Signature &signature, PlanKind kind,
           const BoundCall &call, PlanFacts facts) const override {
    runner->run(stream, signature, kind, remix(call), facts);
  }
  void reserve(Stream &stream, const BoundCall &call) const override {
    runner->reserve(stream, call);
  }
  Cost costOf(const BoundCall &call) const override {
    return runner->costOf(call);
  }

private:
  const BoundCall &remix(const BoundCall &call) const {
    struct Remixed : BoundCall {};
    BoundCall &remixed = perThread<Remixed>();
    remixed = call;
    remixed.form.mixes = mixes;
    for (uint64_t &mix :
         std::span(remixed.table).subspan(call.rows + 1, call.rows))
      mix = positions[mix];
    return remixed;
  }

  std::unique_ptr<PlanRunner> runner;
  Mixes mixes;
  std::vector<uint64_t> positions;
};

} // namespace

/// A form names none if all members have the kernel's own types.
static Mixes mixesOf(const Signature &signature, const RowForm &form) {
  if (!form.mixes.empty())
    return form.mixes;
  std::vector<DType> own;
  for (const auto *parameters : {&signature.arguments, &signature.results})
    for (const Parameter &parameter : *parameters)
      if (parameter.isTensor)
        own.push_back(parameter.dtype);
  return {own};
}

bool suitsRemixed(const Signature &signature, const RowForm &code,
                  const RowForm &call) {
  RowForm remixed = call;
  remixed.mixes = code.mixes;
  return suits(code, remixed) &&
         std::ranges::includes(code.mixes, mixesOf(signature, call));
}

std::unique_ptr<PlanRunner> loadRemixed(Device &device,
                                        const Signature &signature,
                                        const Variant &variant,
                                        const RowForm &form) {
  return std::make_unique<RemixingRunner>(device, variant,
                                          mixesOf(signature, form));
}

} // namespace tally
