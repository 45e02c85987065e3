#include "runtime/PlanRunner.h"
#include "runtime/Submission.h"
#include "tally/Error.h"

#include <algorithm>

namespace tally {
namespace {

struct PreparedPlan {
  explicit PreparedPlan(const Plan &plan) : plan(plan), evaluator(plan.terms) {
    for (const Term &term : plan.terms)
      if (term.kind == Term::Kind::Relay)
        relaySizes.push_back(term.a);
  }

  bool uses(Term::Kind kind) const {
    return std::ranges::count(plan.terms, kind, &Term::kind) != 0;
  }

  const Plan &plan;
  Evaluator evaluator;
  bool usesStatus = uses(Term::Kind::Status);
  std::vector<TermId> relaySizes;
};

class LaunchRunner final : public PlanRunner {
public:
  LaunchRunner(Device &device, Variant compiled)
      : variant(std::move(compiled)) {
    plans.emplace_back(variant.whole);
    if (variant.pieces) {
      plans.emplace_back(variant.pieces->subtree);
      plans.emplace_back(variant.pieces->merge);
      plans.emplace_back(variant.pieces->finish);
    }
    module = DeviceImpl::of(device).load(variant);
    std::string().swap(variant.code);
  }

  unsigned stateBytes() const override {
    return variant.pieces ? variant.pieces->stateBytes : 0;
  }

  void run(Stream &stream, const Signature &signature, PlanKind kind,
           const BoundCall &call, PlanFacts facts) const override {
    if (!suits(variant.form, call.form))
      refuse(signature, "addresses, strides or types");
    Submission submission = submit(kind, call, facts);
    if (submission.values[submission.plan.guard] != 0)
      refuse(signature, "sizes");
    StreamImpl::of(stream).enqueue(submission);
  }

  void reserve(Stream &stream, const BoundCall &call) const override {
    StreamImpl::of(stream).reserve(
        submit(PlanKind::Whole, call, {.length = call.count}));
  }

  Cost costOf(const BoundCall &call) const override {
    std::span<const uint64_t> values =
        plans.front().evaluator.start(call, {.length = call.count});
    unsigned launches = std::ranges::count_if(
        variant.whole.launches,
        [&](const Launch &launch) { return values[launch.groups] != 0; });
    return Cost{variant.passes, launches};
  }

private:
  [[noreturn]] static void refuse(const Signature &signature,
                                  const char *what) {
    throw Error(signature.name + ": the call's " + what +
                " do not suit the code that was compiled for it");
  }

  [[gnu::always_inline]] Submission submit(PlanKind kind, const BoundCall &call,
                                           const PlanFacts &facts) const {
    const PreparedPlan &prepared = plans[static_cast<size_t>(kind)];
    std::span<uint64_t> values = prepared.evaluator.start(call, facts);
    uint64_t relayBytes = 0;
    for (TermId size : prepared.relaySizes)
      relayBytes = std::max(relayBytes, values[size]);
    return {*module,
            prepared.plan,
            prepared.evaluator,
            values,
            values[prepared.plan.scratchBytes],
            call.table,
            prepared.usesStatus,
            relayBytes,
            call.isAwaited};
  }

  Variant variant;
  /// In the order of PlanKind.
  std::vector<PreparedPlan> plans;
  std::unique_ptr<Module> module;
};

} // namespace

bool suits(const Variant &variant, const BoundCall &call) {
  const Plan &plan = variant.whole;
  return suits(variant.form, call.form) &&
         Evaluator(plan.terms)
                 .start(call, {.length = call.count})[plan.guard] == 0;
}

std::unique_ptr<PlanRunner> loadRunner(Device &device, Variant variant) {
  return std::make_unique<LaunchRunner>(device, std::move(variant));
}

} // namespace tally
