#include "compiler/lowering/GroupFunction.h"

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

ScratchLayout::ScratchLayout(KernelOp kernel) {
  for (MergeOp merge : kernel.getOps<MergeOp>()) {
    mergedOffsets[merge] = groupsOffset;
    groupsOffset +=
        llvm::alignTo(StateFields(merge.getSweep()).recordBytes, 32);
  }
}

GroupFunction::GroupFunction(KernelOp kernel, ProgramOp program, StringRef name,
                             ScheduleAttr schedule,
                             const ScratchLayout &scratch,
                             ::tally::Alignment alignment)
    : FunctionBuilder(kernel, program, name), scratch(scratch),
      alignment(alignment) {
  unsigned lanes = schedule ? getLanes(schedule) : 1;
  unsigned workers = schedule ? schedule.getWorkers() : 1;
  entry.name = function.getSymNameAttr();
  entry.threads = lanes * workers;
  function->setAttr(lanesAttrName, b.getI32IntegerAttr(lanes));
  function->setAttr(workersAttrName, b.getI32IntegerAttr(workers));
  function.front().addArgument(b.getI64Type(), b.getLoc());
}

Value GroupFunction::query(Fact fact, unsigned position) {
  auto *known = llvm::find(entry.queries, Query(fact, position));
  if (known != entry.queries.end())
    return function.front().getArgument(1 + (known - entry.queries.begin()));
  entry.queries.emplace_back(fact, position);
  return function.front().addArgument(b.getI64Type(), b.getLoc());
}

Array GroupFunction::getArray(Fact address, unsigned position, Type type) {
  return Array::at(
      b, query(address, position), getElementTypeOrSelf(type),
      ::tally::addressMultiple(alignment, isRowType(type), getByteWidth(type)));
}

Array GroupFunction::getArgumentArray(BlockArgument argument) {
  return getArray(Fact::ArgumentAddress, argument.getArgNumber(),
                  argument.getType());
}

Array GroupFunction::getResultArray(unsigned position) {
  return getArray(Fact::ResultAddress, position,
                  cast<ParameterAttr>(kernel.getOutputs()[position]).getType());
}

Arrays GroupFunction::getStateArrays(const StateFields &state, Value address) {
  Arrays arrays;
  for (const Field &field : state.fields)
    arrays.push_back(Array::at(b, b.add(address, field.offset), field.type,
                               getByteWidth(field.type), state.recordBytes));
  return arrays;
}

Value GroupFunction::loadArgument(BlockArgument argument) {
  unsigned position = argument.getArgNumber();
  Type type = argument.getType();
  Value byValue = b.fromBits(
      b.resize(query(Fact::ArgumentBits, position), getBitsType(type)), type);
  Value isInMemory = b.notEqual(query(Fact::ArgumentAddress, position), 0);
  return b.when(isInMemory, byValue, [&] {
    return loadEach(b, getArgumentArray(argument), b.word(0));
  })[0];
}

Values GroupFunction::loadMerged(MergeOp merge) {
  Value address =
      b.add(query(Fact::Scratch), scratch.mergedOffsets.lookup(merge));
  Arrays arrays = getStateArrays(StateFields(merge.getSweep()), address);
  return loadEach(b, arrays, b.word(0));
}

Entry GroupFunction::finish() {
  finishFunction();
  return entry;
}
