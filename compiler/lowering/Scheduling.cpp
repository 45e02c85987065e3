#include "compiler/lowering/Scheduling.h"
#include "compiler/lowering/Element.h"
#include "compiler/lowering/Float8.h"
#include "compiler/lowering/Joins.h"
#include "compiler/lowering/ParseOption.h"
#include "compiler/lowering/Team.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr unsigned maxGroupStateBytes = 512 * 1024;

static unsigned getCost(SweepOp sweep) {
  unsigned cost = 0;
  for (Region *body : sweep.getRegions())
    for (Block &block : *body)
      cost += block.getOperations().size() - 1;
  return cost;
}

/// The tests, and the ops that use their answers.
static unsigned getCostOfTests(SweepOp sweep) {
  DenseSet<Value> answers;
  unsigned cost = 0;
  for (Operation &op : sweep.getElement().front().without_terminator()) {
    auto isAnswer = [&](Value value) { return answers.contains(value); };
    if (!isFiniteTest(&op) && llvm::none_of(op.getOperands(), isAnswer))
      continue;
    ++cost;
    if (op.getResult(0).getType().isInteger(1))
      answers.insert(op.getResult(0));
  }
  return cost;
}

static void describeKernel(SweepProfile &profile, KernelOp kernel) {
  profile.rows = kernel.getRowsOrFlat();
  Block &body = *kernel.getBody();
  SmallVector<Stepping> steppings;
  for (auto [operand, parameter] : llvm::enumerate(kernel.getParameters())) {
    bool isUnread = operand < body.getNumArguments() &&
                    body.getArgument(operand).use_empty();
    if (!isRowType(parameter.getType()) || isUnread)
      continue;
    steppings.push_back(kernel.getStepping(operand));
    profile.kernelWidestBytes =
        std::max(profile.kernelWidestBytes, getByteWidth(parameter.getType()));
  }
  size_t dense = llvm::count(steppings, Stepping::Dense);
  size_t across = llvm::count(steppings, Stepping::Across);
  profile.hasColumns = across != 0 && across >= dense;
  profile.isContiguous = std::max(dense, across) == steppings.size();
  profile.hasDenseTensor = dense != 0;

  for (SweepOp sweep : kernel.getOps<SweepOp>()) {
    StateFields state(sweep);
    ++profile.kernelSweeps;
    profile.kernelCost = std::max(profile.kernelCost, getCost(sweep));
    profile.kernelRecordBytes += state.recordBytes;
    if (!state.fields.empty())
      profile.kernelSharedBytes +=
          getSharedBytesPerWorker(state.withPresence());
  }
}

SweepProfile::SweepProfile(SweepOp sweep)
    : state(sweep), inputs(sweep.getInputs().size()),
      writes(!sweep.getOutputs().empty()), cost(getCost(sweep)),
      testsMuch(getCostOfTests(sweep) > 4), sweep(sweep) {
  for (TypeRange rows : {TypeRange(sweep.getInputs().getTypes()),
                         TypeRange(sweep.getOutputs().getTypes())})
    for (Type row : rows) {
      narrowestBytes = std::min(narrowestBytes, getByteWidth(row));
      widestBytes = std::max(widestBytes, getByteWidth(row));
      hasFloat8 |= isFloat8(row);
      hasByteIntegers |= getElementTypeOrSelf(row).isInteger(8);
    }
  hasPolynomial =
      llvm::any_of(sweep.getElement().front(), [](const Operation &op) {
        return isa<math::ExpOp, math::LogOp, math::TanhOp>(op);
      });
  auto kernel = sweep.getParentOp<KernelOp>();
  for (Value row : sweep.getOutputs()) {
    Attribute result = kernel.getOutputs()[row.use_begin()->getOperandNumber()];
    writesApart |= !cast<ParameterAttr>(result).getInPlace();
  }
  describeKernel(*this, kernel);
}

unsigned mlir::tally::limitGroups(unsigned wanted, unsigned bytesEach) {
  if (bytesEach == 0)
    return wanted;
  return std::clamp(llvm::bit_floor(maxGroupStateBytes / bytesEach), 1U,
                    wanted);
}

SmallVector<Role>
mlir::tally::makeLayout(std::initializer_list<std::pair<Role, unsigned>> runs) {
  SmallVector<Role> layout;
  for (auto [role, bits] : runs)
    layout.append(bits, role);
  return layout;
}

SmallVector<Role> mlir::tally::makeColumnLayout(unsigned bits,
                                                unsigned laneBits,
                                                unsigned unrolled) {
  SmallVector<Role> layout(bits, Role::Loop);
  std::fill_n(layout.begin(), laneBits, Role::Lane);
  for (unsigned bit : getTreeOrder(bits))
    if (layout[bit] == Role::Loop && unrolled != 0) {
      layout[bit] = Role::Unroll;
      --unrolled;
    }
  return layout;
}

ScheduleAttr ScheduleFields::get(MLIRContext *context) const {
  auto layouts = llvm::map_to_vector(tiers, [&](ArrayRef<Role> tier) {
    return LayoutAttr::get(context, tier);
  });
  return ScheduleAttr::get(context, step, edge, workers, groups, grain,
                           prefetch, rows, layouts, weight, finite, relay,
                           streams, bypass, screen);
}

LogicalResult Scheduler::run(ModuleOp module, StringRef forced) {
  MLIRContext *context = module.getContext();
  ScheduleAttr forcedSchedule;
  if (!forced.empty()) {
    forcedSchedule =
        parseOption<ScheduleAttr>(context, forced, "a #tally.schedule");
    if (!forcedSchedule)
      return failure();
  }

  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (auto sweep = dyn_cast<SweepOp>(op)) {
      SweepProfile profile(sweep);
      if (forcedSchedule)
        sweep.setScheduleAttr(forcedSchedule);
      else if (!sweep.getScheduleAttr())
        sweep.setScheduleAttr(scheduleSweep(context, profile));
      return verify(sweep, sweep.getScheduleAttr(), profile);
    }
    if (auto merge = dyn_cast<MergeOp>(op)) {
      SweepProfile profile(merge.getSweep());
      if (!merge.getScheduleAttr())
        merge.setScheduleAttr(scheduleMerge(context, profile));
      return verify(merge, merge.getScheduleAttr(), profile);
    }
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
