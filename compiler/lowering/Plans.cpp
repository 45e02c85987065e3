#include "compiler/lowering/Plans.h"

#include <map>

using namespace mlir;
using namespace mlir::tally;

namespace {

class PlanBuilder {
public:
  PlanBuilder(ProgramOp program, PlanKind kind, const ScratchLayout &scratch)
      : b(program.getLoc(), program.getCode()), program(program),
        scratch(scratch) {
    b.createBlock(&PlanOp::create(b, kind).getBodyRegion());
    scratchBytes = b.word(0);
  }

  Value query(Fact fact, unsigned position = 0) {
    Value &value = queries[{fact, position}];
    if (!value)
      value = QueryOp::create(b, fact,
                              fact >= Fact::ArgumentAddress
                                  ? b.getI32IntegerAttr(position)
                                  : IntegerAttr());
    return value;
  }

  Value getScratch(unsigned offset) {
    return b.add(query(Fact::Scratch), offset);
  }

  /// For `stateOut`: keep no state, and write the scalar results.
  Value toResults() { return b.word(0); }

  void launchStage(Stage stage, Value stateOut) {
    ScheduleAttr schedule = stage.sweep.getScheduleAttr();
    Value count = query(Fact::Count);
    Value span = getSpan(count, schedule);
    Value groups = ceilDiv(count, b.mul(span, schedule.getWorkers()));
    if (!stage.merge)
      return launch(stage.sweepEntry, span, groups, {});

    Value states = getScratch(scratch.groupsOffset);
    Value bytes = b.mul(groups, StateFields(stage.sweep).recordBytes);
    scratchBytes = b.max(scratchBytes, b.add(bytes, scratch.groupsOffset));
    launch(stage.sweepEntry, span, groups, {{Fact::StateOut, states}});
    launchMerge(stage, states, groups, stateOut);
  }

  void launchMerge(Stage stage, Value states, Value count, Value stateOut) {
    Value span = getSpan(count, stage.merge.getScheduleAttr());
    launch(stage.mergeEntry, span, b.word(1),
           {{Fact::StatesIn, states},
            {Fact::StateCount, count},
            {Fact::StateOut, stateOut}});
  }

  void launchOnce(const Entry &entry) {
    Value one = b.word(1);
    launch(entry, one, one, {});
  }

  void finish(::tally::Alignment alignment) {
    Value misaligned = b.word(0);
    auto require = [&](ArrayAttr parameters, Fact address) {
      for (auto [position, parameter] :
           llvm::enumerate(parameters.getAsRange<ParameterAttr>())) {
        Type type = parameter.getType();
        unsigned multiple = ::tally::addressMultiple(alignment, isRowType(type),
                                                     getByteWidth(type));
        if (multiple > 1)
          misaligned = b.bitOr(
              misaligned, b.bitAnd(query(address, position), multiple - 1));
      }
    };
    require(program.getInputs(), Fact::ArgumentAddress);
    require(program.getOutputs(), Fact::ResultAddress);
    RequireOp::create(b, misaligned, scratchBytes);
  }

private:
  Value ceilDiv(Value a, Value divisor) {
    return arith::CeilDivUIOp::create(b, a, divisor);
  }

  /// A power of two, so that workers and groups are subtrees.
  Value getSpan(Value count, ScheduleAttr schedule) {
    int64_t workers = int64_t(schedule.getWorkers()) * schedule.getGroups();
    Value share = CeilPowerOfTwoOp::create(b, ceilDiv(count, b.word(workers)));
    return b.max(
        share, std::max(schedule.getGrain(), 1U << schedule.getStep().size()));
  }

  void launch(const Entry &entry, Value span, Value groups,
              const std::map<Fact, Value> &overrides) {
    Values arguments = {span};
    for (auto [fact, position] : entry.queries)
      arguments.push_back(overrides.contains(fact) ? overrides.at(fact)
                                                   : query(fact, position));
    auto function = SymbolRefAttr::get(b.getStringAttr(ProgramOp::codeName),
                                       FlatSymbolRefAttr::get(entry.name));
    LaunchOp::create(b, function, arguments, groups, entry.threads);
  }

  CodeBuilder b;
  ProgramOp program;
  const ScratchLayout &scratch;
  std::map<Query, Value> queries;
  Value scratchBytes;
};

} // namespace

void mlir::tally::addPlans(ProgramOp program, ArrayRef<Stage> stages,
                           const std::optional<Entry> &epilogue,
                           const ScratchLayout &scratch,
                           ::tally::Alignment alignment) {
  auto addPlan = [&](PlanKind kind, function_ref<void(PlanBuilder &)> build) {
    PlanBuilder plan(program, kind, scratch);
    build(plan);
    plan.finish(alignment);
  };

  addPlan(PlanKind::Whole, [&](PlanBuilder &plan) {
    for (const Stage &stage : stages) {
      Value stateOut;
      if (stage.merge)
        stateOut = &stage == &stages.back()
                       ? plan.toResults()
                       : plan.getScratch(scratch.mergedOffsets.at(stage.merge));
      plan.launchStage(stage, stateOut);
    }
    if (epilogue)
      plan.launchOnce(*epilogue);
  });
  if (stages.size() != 1 || !stages.front().merge)
    return;

  const Stage &stage = stages.front();
  program.setStateBytes(StateFields(stage.sweep).recordBytes);
  addPlan(PlanKind::Subtree, [&](PlanBuilder &plan) {
    plan.launchStage(stage, plan.query(Fact::StateOut));
  });
  for (PlanKind kind : {PlanKind::Merge, PlanKind::Finish})
    addPlan(kind, [&](PlanBuilder &plan) {
      Value states = plan.query(Fact::StatesIn);
      Value count = plan.query(Fact::StateCount);
      plan.launchMerge(stage, states, count,
                       kind == PlanKind::Merge ? plan.query(Fact::StateOut)
                                               : plan.toResults());
    });
}
