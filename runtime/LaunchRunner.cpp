#include "runtime/PerThread.h"
#include "runtime/PlanRunner.h"
#include "runtime/Submission.h"
#include "tally/Error.h"

#include <algorithm>

namespace tally {
namespace {

struct PreparedPlan {
  explicit PreparedPlan(const Plan &plan) : plan(plan), evaluator(plan.terms) {}

  /// The result lasts until this thread starts on another plan.
  std::vector<uint64_t> &start(const BoundCall &call,
                               const PlanFacts &facts) const {
    struct Values : std::vector<uint64_t> {};
    auto &values = perThread<Values>();
    evaluator.start(call, facts, values);
    return values;
  }

  bool uses(Term::Kind kind) const {
    return std::ranges::count(plan.terms, kind, &Term::kind) != 0;
  }

  const Plan &plan;
  Evaluator evaluator;
  bool usesStatus = uses(Term::Kind::Status);
  bool usesTickets = uses(Term::Kind::Tickets);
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
    auto refuse = [&](const char *what) {
      throw Error(signature.name + ": the call's " + what +
                  " do not suit the code that was compiled for it");
    };
    if (!suits(variant.form, call.form))
      refuse("addresses, strides or types");
    const PreparedPlan &prepared = plans[static_cast<size_t>(kind)];
    const Plan &plan = prepared.plan;
    std::vector<uint64_t> &values = prepared.start(call, facts);
    if (values[plan.guard] != 0)
      refuse("sizes");

    auto complete = [&](const Workspace &workspace) {
      facts.scratch = workspace.scratch;
      facts.table = workspace.table;
      facts.status = workspace.status;
      facts.tickets = workspace.tickets;
      prepared.evaluator.finish(call, facts, values);
      return std::span<const uint64_t>(values);
    };
    StreamImpl::of(stream).enqueue({*module, plan, values[plan.scratchBytes],
                                    call.table, prepared.usesStatus,
                                    prepared.usesTickets, std::ref(complete)});
  }

  void reserve(Stream &stream, const BoundCall &call) const override {
    const PreparedPlan &whole = plans.front();
    StreamImpl::of(stream).reserve(
        {*module, whole.plan, wholeValues(call)[whole.plan.scratchBytes],
         call.table, whole.usesStatus, whole.usesTickets, nullptr});
  }

  Cost costOf(const BoundCall &call) const override {
    const std::vector<uint64_t> &values = wholeValues(call);
    unsigned launches = std::ranges::count_if(
        variant.whole.launches,
        [&](const Launch &launch) { return values[launch.groups] != 0; });
    return Cost{variant.passes, launches};
  }

private:
  const std::vector<uint64_t> &wholeValues(const BoundCall &call) const {
    return plans.front().start(call, {.length = call.count});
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
         PreparedPlan(plan).start(call, {.length = call.count})[plan.guard] ==
             0;
}

std::unique_ptr<PlanRunner> loadRunner(Device &device, Variant variant) {
  return std::make_unique<LaunchRunner>(device, std::move(variant));
}

} // namespace tally
