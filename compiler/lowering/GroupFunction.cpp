#include "compiler/lowering/GroupFunction.h"
#include "compiler/lowering/Peeling.h"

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

MergedLayout::MergedLayout(KernelOp kernel) {
  for (MergeOp merge : kernel.getOps<MergeOp>()) {
    offsets[merge] = bytes;
    bytes += llvm::alignTo(StateFields(merge.getSweep()).recordBytes, 8);
  }
}

GroupFunction::GroupFunction(const Lowering &lowering, const Twine &name,
                             GroupShape shape, ArrayRef<Type> storage)
    : FunctionBuilder(lowering.kernel, lowering.program, name.str()),
      operands(b, kernel, lowering.alignment, shape.rowSlots,
               [this](Query wanted) { return query(wanted); }),
      merged(lowering.merged), alignment(lowering.alignment), shape(shape),
      storage(storage) {
  rowSlots = shape.rowSlots;
  firstLaneBit = llvm::Log2_32(shape.rowLanes);
  entry.name = function.getSymNameAttr();
  entry.threads = shape.getThreads();
  function->setAttr(lanesAttrName, b.getI32IntegerAttr(shape.getLanes()));
  function->setAttr(workersAttrName, b.getI32IntegerAttr(shape.getWorkers()));
}

Value GroupFunction::query(Query wanted) {
  auto *known = llvm::find(entry.queries, wanted);
  if (known != entry.queries.end())
    return function.front().getArgument(known - entry.queries.begin());
  entry.queries.push_back(wanted);
  return function.front().addArgument(b.getI64Type(), b.getLoc());
}

void GroupFunction::inRow(const Row &next, function_ref<void()> body) {
  row = next;
  IRMapping outside = scalars;
  body();
  scalars = outside;
}

Array GroupFunction::getTensor(unsigned operand) {
  return operands.getTensor(operand, row,
                            storage.empty() ? Type() : storage[operand]);
}

Arrays GroupFunction::getInputs(SweepOp sweep) {
  return llvm::map_to_vector<2>(sweep.getInputs(), [&](Value input) {
    return getTensor(cast<BlockArgument>(input).getArgNumber());
  });
}

Source GroupFunction::getSource(SweepOp sweep) {
  Arrays inputs = getInputs(sweep), outputs;
  for (Value output : sweep.getOutputs())
    outputs.push_back(getTensor(kernel.getInputs().size() +
                                output.use_begin()->getOperandNumber()));
  prepareScalars(sweep.getElement());
  prepareScalars(sweep.getCombiner());

  RowsAttr rows = kernel.getRowsOrFlat();
  if (unsigned bytes = sweep.getScheduleAttr().getBypass();
      bytes != 0 && rows.isFlat())
    for (Array &output : outputs)
      output = output.bypassingCache(b, query(Fact::Count), bytes, inputs);
  Source source = Source::ofRow(sweep, inputs, outputs, b.word(0));
  source.storage = storage;
  source.mayPeel = canPeel(sweep, alignment);
  source.granule = operands.getGranule();
  source.endsOften = rows.getRowRank() != 0 || rows.isRagged();
  if (rows.isFlat()) {
    source.first = query(Fact::First);
  } else if (rows.getKind() == RowKind::List) {
    source.first = source.memberStart = row.start;
    source.member = row.number;
  }
  return source;
}

Arrays GroupFunction::getRecords(const StateFields &state, Value address,
                                 Value rowBytes) {
  Value stride = b.word(state.recordBytes);
  Arrays arrays;
  for (const Field &field : state.fields) {
    Value start = b.add(address, field.offset);
    unsigned alignment = getByteWidth(field.type);
    Array array =
        rowSlots == 1
            ? Array::at(b, start, field.type, alignment, state.recordBytes)
            : Array::strided(start, field.type, alignment, {}, stride, 1)
                  .acrossRows(rowSlots, rowBytes);
    arrays.push_back(array.onlyIf(row.isLive));
  }
  return arrays;
}

Value GroupFunction::getMergedAddress(MergeOp merge) {
  Value address = b.add(query(Fact::Scratch), merged.offsets.lookup(merge));
  return row.record ? b.add(address, b.mul(row.record, merged.bytes)) : address;
}

Value GroupFunction::loadArgument(BlockArgument argument) {
  unsigned position = argument.getArgNumber();
  Type type = argument.getType();
  Value bits = query({Fact::ArgumentBits, position});
  Value byValue = b.broadcast(
      b.fromBits(b.resize(bits, getBitsType(type)), type), rowSlots);
  Value isInMemory = b.notEqual(query({Fact::ArgumentAddress, position}), 0);
  return b.when(isInMemory, byValue, [&] {
    return loadEach(b, operands.getScalar(position, row), b.word(0));
  })[0];
}

Values GroupFunction::loadMerged(MergeOp merge) {
  Value address = getMergedAddress(merge);
  return loadEach(
      b,
      getRecords(StateFields(merge.getSweep()), address, b.word(merged.bytes)),
      b.word(0));
}

Value GroupFunction::getLength() {
  RowKind kind = kernel.getRowsOrFlat().getKind();
  if (kind == RowKind::Grid || kind == RowKind::List)
    return query(Fact::Length);
  return row.length;
}

Array GroupFunction::getScalarResult(unsigned position) {
  return operands.getScalar(kernel.getInputs().size() + position, row);
}

Entry GroupFunction::finish() {
  finishFunction();
  return entry;
}
