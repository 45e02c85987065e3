#include "runtime/PlanRunner.h"
#include "tally/Error.h"

namespace tally {
namespace {

class LaunchRunner final : public PlanRunner {
public:
  LaunchRunner(Device &device, Variant variant)
      : variant(std::move(variant)), module(device.load(this->variant)) {}

  unsigned stateBytes() const override {
    return variant.pieces ? variant.pieces->stateBytes : 0;
  }

  void run(Stream &stream, const Signature &signature, PlanKind kind,
           const BoundCall &call, PlanFacts facts) const override {
    const Plan &plan = planOf(kind);

    // The scratch memory's address is known only once its size is.
    std::vector<uint64_t> values;
    evaluate(plan.terms, call, facts, values);
    if (values[plan.guard] != 0)
      throw Error(signature.name +
                  ": the call's addresses or sizes do not suit "
                  "the code that was compiled for it");
    auto evaluateWithScratch = [&](uint64_t scratch) {
      if (scratch != facts.scratch) {
        facts.scratch = scratch;
        evaluate(plan.terms, call, facts, values);
      }
      return std::span<const uint64_t>(values);
    };
    stream.enqueue(*module, plan, values[plan.scratchBytes],
                   std::ref(evaluateWithScratch));
  }

private:
  const Plan &planOf(PlanKind kind) const {
    if (kind == PlanKind::Whole || !variant.pieces)
      return variant.whole;
    if (kind == PlanKind::Subtree)
      return variant.pieces->subtree;
    return kind == PlanKind::Merge ? variant.pieces->merge
                                   : variant.pieces->finish;
  }

  Variant variant;
  std::unique_ptr<Module> module;
};

} // namespace

std::unique_ptr<PlanRunner> loadRunner(Device &device, Variant variant) {
  return std::make_unique<LaunchRunner>(device, std::move(variant));
}

} // namespace tally
