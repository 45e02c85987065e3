#include "compiler/lowering/Group.h"
#include "compiler/lowering/Passes.h"
#include "compiler/lowering/Plans.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tally {
#define GEN_PASS_DEF_LOWERTOLOOPS
#include "compiler/lowering/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

static LogicalResult verifySchedule(Operation *op, ScheduleAttr schedule) {
  if (schedule.getWorkers() > getLanes(schedule))
    return op->emitOpError("has ")
           << schedule.getWorkers() << " workers, but only "
           << getLanes(schedule) << " lanes to join them";
  if (isa<MergeOp>(op) && schedule.getGroups() != 1)
    return op->emitOpError("runs as one group, not ") << schedule.getGroups();
  auto sweep = dyn_cast<SweepOp>(op);
  if (sweep && StateFields(sweep).isOrdered() &&
      schedule.getEdge().size() < leafBits)
    return op->emitOpError(
               "joins in an order that matters, so its layouts need "
               "a whole leaf of ")
           << leafBits << " bits, but the edge has "
           << schedule.getEdge().size();
  return success();
}

static LogicalResult verifyScheduled(KernelOp kernel) {
  if (failed(verifyFused(kernel)))
    return failure();
  for (Operation &op : kernel.getOps())
    if (isa<SweepOp, MergeOp>(op) &&
        failed(verifySchedule(&op, op.getAttrOfType<ScheduleAttr>("schedule"))))
      return failure();
  return success();
}

namespace {

class KernelLowering {
public:
  KernelLowering(KernelOp kernel, Alignment alignment)
      : kernel(kernel), end(kernel.getBody()->getTerminator()), scratch(kernel),
        alignment(alignment) {}

  void run() {
    program = createProgram(kernel);

    SmallVector<Stage> stages;
    auto sweeps = llvm::to_vector(kernel.getOps<SweepOp>());
    for (auto [number, sweep] : llvm::enumerate(sweeps)) {
      std::string suffix = sweeps.size() > 1 ? std::to_string(number) : "";
      Stage &stage = stages.emplace_back();
      stage.sweep = sweep;
      stage.sweepEntry = emitSweep(sweep, "sweep" + suffix);
      if (!sweep.getPartial())
        continue;
      stage.merge = cast<MergeOp>(*sweep.getPartial().user_begin());
      stage.mergeEntry =
          emitMerge(stage.merge, "merge" + suffix, sweep == sweeps.back());
    }

    std::optional<Entry> epilogue;
    if ((stages.empty() || !stages.back().merge) &&
        !llvm::all_of(end->getOperandTypes(), isRowType)) {
      GroupFunction function = startFunction("epilogue", {});
      function.storeScalarResults();
      epilogue = function.finish();
    }
    addPlans(program, stages, epilogue, scratch, alignment);
    kernel.erase();
  }

private:
  GroupFunction startFunction(StringRef name, ScheduleAttr schedule) {
    return {kernel, program, name, schedule, scratch, alignment};
  }

  /// Each group writes its state to its own record at StateOut.
  Entry emitSweep(SweepOp sweep, StringRef name) {
    GroupFunction function = startFunction(name, sweep.getScheduleAttr());
    CodeBuilder &b = function.b;
    Value count = function.query(Fact::Count);
    Value first = function.query(Fact::First);
    Arrays inputs, outputs;
    for (Value row : sweep.getInputs())
      inputs.push_back(function.getArgumentArray(cast<BlockArgument>(row)));
    for (Value row : sweep.getOutputs())
      outputs.push_back(
          function.getResultArray(row.use_begin()->getOperandNumber()));
    function.prepareScalars(sweep.getElement());
    function.prepareScalars(sweep.getCombiner());

    Source source = Source::ofRow(sweep, inputs, outputs, first);
    emitGroup(function, source, sweep.getScheduleAttr(), count,
              [&](ValueRange state) {
                Arrays records = function.getStateArrays(
                    source.state, function.query(Fact::StateOut));
                storeEach(b, records, IdOp::create(b, Unit::Group), state);
              });
    return function.finish();
  }

  /// The last merge writes the scalar results instead if StateOut is null.
  Entry emitMerge(MergeOp merge, StringRef name, bool isLast) {
    GroupFunction function = startFunction(name, merge.getScheduleAttr());
    CodeBuilder &b = function.b;
    SweepOp sweep = merge.getSweep();
    StateFields fields(sweep);
    Value count = function.query(Fact::StateCount);
    Arrays records =
        function.getStateArrays(fields, function.query(Fact::StatesIn));
    Value out = function.query(Fact::StateOut);
    function.prepareScalars(sweep.getCombiner());

    emitGroup(function, Source::ofStates(sweep, records),
              merge.getScheduleAttr(), count, [&](ValueRange state) {
                b.when(b.notEqual(out, 0), [&] {
                  storeEach(b, function.getStateArrays(fields, out), b.word(0),
                            state);
                });
                function.setScalars(merge.getState(), state);
                if (isLast)
                  b.when(b.equal(out, 0),
                         [&] { function.storeScalarResults(); });
              });
    return function.finish();
  }

  KernelOp kernel;
  Operation *end;
  ScratchLayout scratch;
  Alignment alignment;
  ProgramOp program;
};

struct LowerToLoopsPass
    : mlir::tally::impl::LowerToLoopsBase<LowerToLoopsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel :
         llvm::make_early_inc_range(getOperation().getOps<KernelOp>())) {
      if (failed(verifyScheduled(kernel)))
        return signalPassFailure();
      KernelLowering(kernel, alignment).run();
    }
  }
};

} // namespace
