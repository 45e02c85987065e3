#include "compiler/lowering/Function.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr StringLiteral lanesAttrName = "tally.lanes";
static constexpr StringLiteral workersAttrName = "tally.workers";

std::optional<Threads> mlir::tally::getThreads(func::FuncOp function) {
  auto lanes = function->getAttrOfType<IntegerAttr>(lanesAttrName);
  auto workers = function->getAttrOfType<IntegerAttr>(workersAttrName);
  if (!lanes || !workers || function.isExternal())
    return std::nullopt;
  return Threads{unsigned(lanes.getInt()), unsigned(workers.getInt())};
}

unsigned mlir::tally::getLanes(ScheduleAttr schedule) {
  return 1U << llvm::count(schedule.getEdge(), Role::Lane);
}

bool mlir::tally::isUniform(Value value, Region &body) {
  return value.getParentRegion() != &body ||
         isa_and_present<arith::ConstantOp, LengthOp>(value.getDefiningOp());
}

ScratchLayout::ScratchLayout(KernelOp kernel) {
  for (MergeOp merge : kernel.getOps<MergeOp>()) {
    mergedOffsets[merge] = groupsOffset;
    groupsOffset +=
        llvm::alignTo(StateFields(merge.getSweep()).recordBytes, 32);
  }
}

FunctionBuilder::FunctionBuilder(KernelOp kernel, const ScratchLayout &scratch,
                                 ::tally::Alignment alignment, ModuleOp code,
                                 StringRef name, ScheduleAttr schedule)
    : b(kernel.getLoc(), kernel.getContext()), kernel(kernel), scratch(scratch),
      alignment(alignment) {
  unsigned lanes = schedule ? getLanes(schedule) : 1;
  unsigned workers = schedule ? schedule.getWorkers() : 1;
  entry.name = b.getStringAttr(kernel.getSymName() + "_" + name);
  entry.threads = lanes * workers;

  b.setInsertionPointToEnd(code.getBody());
  function = func::FuncOp::create(b, entry.name,
                                  b.getFunctionType(b.getI64Type(), {}));
  function->setAttr(lanesAttrName, b.getI32IntegerAttr(lanes));
  function->setAttr(workersAttrName, b.getI32IntegerAttr(workers));
  b.setInsertionPointToStart(function.addEntryBlock());
}

Value FunctionBuilder::query(Fact fact, unsigned position) {
  auto *known = llvm::find(entry.queries, Query(fact, position));
  if (known != entry.queries.end())
    return function.front().getArgument(1 + (known - entry.queries.begin()));
  entry.queries.emplace_back(fact, position);
  return function.front().addArgument(b.getI64Type(), b.getLoc());
}

Array FunctionBuilder::getArray(Fact address, unsigned position, Type type) {
  return Array::at(
      b, query(address, position), getElementTypeOrSelf(type),
      ::tally::addressMultiple(alignment, isRowType(type), getByteWidth(type)));
}

Array FunctionBuilder::getArgumentArray(BlockArgument argument) {
  return getArray(Fact::ArgumentAddress, argument.getArgNumber(),
                  argument.getType());
}

Array FunctionBuilder::getResultArray(unsigned position) {
  return getArray(Fact::ResultAddress, position,
                  cast<ParameterAttr>(kernel.getOutputs()[position]).getType());
}

Arrays FunctionBuilder::getStateArrays(const StateFields &state,
                                       Value address) {
  Arrays arrays;
  for (const Field &field : state.fields)
    arrays.push_back(Array::at(b, b.add(address, field.offset), field.type,
                               getByteWidth(field.type), state.recordBytes));
  return arrays;
}

Value FunctionBuilder::loadArgument(BlockArgument argument) {
  unsigned position = argument.getArgNumber();
  Type type = argument.getType();
  Value byValue = b.fromBits(
      b.resize(query(Fact::ArgumentBits, position), getBitsType(type)), type);
  Value isInMemory = b.notEqual(query(Fact::ArgumentAddress, position), 0);
  return b.when(isInMemory, byValue, [&] {
    return loadEach(b, getArgumentArray(argument), b.word(0));
  })[0];
}

Value FunctionBuilder::getScalar(Value value) {
  // A worklist, since a user's chain of scalar ops can be any length.
  Values pending = {value};
  while (!pending.empty()) {
    Value next = pending.back();
    Operation *op = next.getDefiningOp();
    if (scalars.contains(next)) {
      pending.pop_back();
    } else if (!op) {
      scalars.map(next, loadArgument(cast<BlockArgument>(next)));
    } else if (isa<LengthOp>(op)) {
      scalars.map(next, query(Fact::Length));
    } else if (auto merge = dyn_cast<MergeOp>(op)) {
      Value address =
          b.add(query(Fact::Scratch), scratch.mergedOffsets.lookup(merge));
      Arrays arrays = getStateArrays(StateFields(merge.getSweep()), address);
      setScalars(merge.getState(), loadEach(b, arrays, b.word(0)));
    } else if (llvm::all_of(op->getOperands(),
                            [&](Value v) { return scalars.contains(v); })) {
      b.clone(*op, scalars);
    } else {
      llvm::append_range(pending, op->getOperands());
    }
  }
  return scalars.lookup(value);
}

void FunctionBuilder::prepareScalars(Region &body) {
  for (Operation &op : body.getOps())
    for (Value operand : op.getOperands())
      if (isUniform(operand, body))
        getScalar(operand);
}

void FunctionBuilder::setScalars(ValueRange kernelValues, ValueRange values) {
  scalars.map(kernelValues, values);
}

Entry FunctionBuilder::finish() {
  func::ReturnOp::create(b);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  return entry;
}
