// A codelet says which steps a worker takes. The steps themselves, and so the
// tree, are those of every other target.

#include "compiler/targets/tile/Codelets.h"
#include "compiler/lowering/Scheduling.h"
#include "compiler/lowering/Step.h"
#include "compiler/lowering/ToExecutable.h"
#include "compiler/targets/tile/CodeletBuilder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tally;
using Kind = Binding::Kind;

namespace {

class StageLowering {
public:
  StageLowering(SweepOp sweep, std::string suffix, ProgramOp program,
                TiledKernel &tiled)
      : kernel(sweep.getParentOp<KernelOp>()), sweep(sweep), state(sweep),
        suffix(std::move(suffix)), program(program), tiled(tiled),
        isWholeList(kernel.getRowsOrFlat().getKind() == RowKind::List) {}

  TiledStage lower() {
    describeRows();
    for (const Field &field : state.fields)
      stage.state.push_back({field.offset, getByteWidth(field.type)});
    stage.isOrdered = state.isOrdered();
    stage.sharesFlags = llvm::all_of(state.fields, [](const Field &field) {
      return field.type.isInteger(1) &&
             field.anyOrder == vector::CombiningKind::OR;
    });
    stage.grain = 1U << llvm::count(getStep(), Role::Vector);
    stage.cost = SweepProfile(sweep).cost + rows.size();

    auto mixes = kernel.getStorageTypes();
    for (auto [number, mix] : llvm::enumerate(mixes)) {
      storage = mix;
      stage.sweeps.push_back(
          emitSweeps(mixes.size() > 1 ? suffix + "_mix" + std::to_string(number)
                                      : suffix));
    }
    if (!state.fields.empty())
      stage.merge = emitMerge();
    if (isWholeList && stage.isOrdered)
      stage.join = emitJoin();
    return stage;
  }

private:
  struct Row {
    Binding binding;
    StringRef name;
    Access access;
    /// A position among the arguments, then the results.
    unsigned operand;
  };

  /// A result that is in place shares its argument's field.
  void describeRows() {
    auto read = [&](Value input) {
      unsigned position = cast<BlockArgument>(input).getArgNumber();
      stage.inputs.push_back(position);
      rows.push_back({{Kind::Row, position},
                      getName(kernel.getInputs(), position),
                      Access::Input,
                      position});
    };
    llvm::for_each(sweep.getInputs(), read);
    for (Value output : sweep.getOutputs()) {
      unsigned position = output.use_begin()->getOperandNumber();
      auto input =
          llvm::find(stage.inputs, tiled.signature.results[position].inPlaceOf);
      outputRows.push_back(input != stage.inputs.end()
                               ? input - stage.inputs.begin()
                               : rows.size());
      if (input != stage.inputs.end())
        rows[outputRows.back()].access = Access::InOut;
      else
        rows.push_back({{Kind::Output, position},
                        getName(kernel.getOutputs(), position),
                        Access::Output,
                        unsigned(kernel.getInputs().size()) + position});
      stage.outputs.emplace_back(position, rows[outputRows.back()].binding);
    }
    // Spans take their sizes from a row, even if only the index is used.
    if (rows.empty())
      read(*llvm::find_if(kernel.getBody()->getArguments(),
                          [](Value v) { return isRowType(v.getType()); }));
  }

  ArrayRef<Role> getStep() { return sweep.getScheduleAttr().getStep(); }

  Type getElement(const Row &row) { return getSignless(storage[row.operand]); }

  Source makeSource(CodeletBuilder &codelet, ArrayRef<Array> arrays,
                    Value first) {
    Arrays outputs;
    for (size_t row : outputRows)
      outputs.push_back(arrays[row]);
    Source source = Source::ofRow(
        sweep, Arrays(arrays.take_front(sweep.getInputs().size())), outputs,
        first);
    source.storage = storage;
    if (isWholeList) {
      source.member = codelet.addConstant(Kind::Member, "member", 64);
      source.memberStart =
          codelet.addConstant(Kind::MemberStart, "memberStart", 64);
    }
    return source;
  }

  Source addContiguousRows(CodeletBuilder &codelet) {
    Arrays arrays;
    for (const Row &row : rows)
      arrays.push_back(codelet.addArray(row.binding, row.name, row.access,
                                        getElement(row), grainBytes));
    return makeSource(codelet, arrays,
                      codelet.addConstant(Kind::First, "first", 64));
  }

  void prepareScalars(CodeletBuilder &codelet) {
    codelet.prepareScalars(sweep.getElement());
    codelet.prepareScalars(sweep.getCombiner());
  }

  /// Takes a step every `stride` elements, and joins them into `totals`.
  Values takeSteps(CodeletBuilder &codelet, const Source &source,
                   ArrayRef<Role> layout, Value begin, Value end,
                   int64_t stride, ValueRange totals) {
    return codelet.b.forRange(
        begin, end, stride, totals, [&](Value start, ValueRange soFar) {
          SplitState part = emitStep(codelet, source, layout, start);
          return state.joinUnordered(codelet.b, soFar, part.unordered);
        });
  }

  /// Only those that the planner can ask for.
  Sweeps emitSweeps(const std::string &tag) {
    Sweeps sweeps;
    if (!stage.isOrdered) {
      sweeps.shared = emitGrains("grains" + tag);
      if (tiled.hasManyRows || !tiled.mapping.empty())
        sweeps.alone = emitSpans("spans" + tag);
    } else if (tiled.hasManyRows) {
      sweeps.alone = emitLeaves("run" + tag, /*isMultiVertex=*/false);
    } else {
      sweeps.shared = emitLeaves("leaves" + tag, /*isMultiVertex=*/true);
    }
    return sweeps;
  }

  /// PopLibs' 1D form: workers take interleaved grains of one region.
  unsigned emitGrains(StringRef name) {
    CodeletBuilder codelet(kernel, program, name, true);
    CodeBuilder &b = codelet.b;
    Source source = addContiguousRows(codelet);
    Arrays states = codelet.addStates(
        Kind::StatesOut, stage.sharesFlags ? "flag" : "partials",
        stage.sharesFlags ? Access::InOut : Access::Output, state);
    Value perWorker =
        codelet.addConstant(Kind::GrainsPerWorker, "sizeIn8BytesPerWorker", 16);
    Value shortWorker =
        codelet.addConstant(Kind::FirstShortWorker, "remWorkerId", 8);
    Value extras =
        codelet.addConstant(Kind::ExtraElements, "remWorkerExtras", 8);
    prepareScalars(codelet);

    unsigned workers = tiled.machine.workers;
    Value worker = IdOp::create(b, Unit::Worker);
    Value grainsEnd =
        b.mul(b.add(b.mul(perWorker, workers), shortWorker), stage.grain);
    Values totals = takeSteps(
        codelet, source, getStep(), b.mul(worker, stage.grain), grainsEnd,
        stage.grain * workers, state.getUnorderedIdentities(b));
    Value myExtras = b.select(b.equal(worker, shortWorker), extras, 0);
    totals = takeSteps(codelet, source, {}, grainsEnd,
                       b.add(grainsEnd, myExtras), 1, totals);

    if (!stage.sharesFlags)
      storeEach(b, states, worker, totals);
    else
      for (auto [flag, found] : llvm::zip(states, totals))
        b.when(found, [&, &flag = flag] {
          flag.store(b, b.word(0), b.integer(b.getI1Type(), 1));
        });
    return codelet.finish(tiled);
  }

  /// PopLibs' 2D form: one worker takes whole spans.
  unsigned emitSpans(StringRef name) {
    CodeletBuilder codelet(kernel, program, name, false);
    CodeBuilder &b = codelet.b;
    Values spans;
    for (const Row &row : rows)
      spans.push_back(codelet.addField(
          row.binding, row.name, row.access,
          SpansType::get(b.getContext(), getStoredType(getElement(row)))));
    Arrays partial =
        codelet.addStates(Kind::StatesOut, "partial", Access::Output, state);
    Value first = codelet.addConstant(Kind::First, "first", 64);
    Array starts = codelet.addArray({Kind::Starts}, "starts", Access::Input,
                                    b.getI64Type(), grainBytes);
    prepareScalars(codelet);

    auto takeSpan = [&](Value position, ValueRange totals) {
      Arrays arrays;
      Value size;
      for (auto [row, field] : llvm::zip(rows, spans)) {
        auto span =
            SpanOp::create(b,
                           MemRefType::get({ShapedType::kDynamic},
                                           getStoredType(getElement(row))),
                           b.getI64Type(), field, position);
        arrays.push_back(
            Array::of(span.getArray(), getElement(row), grainBytes));
        size = span.getSize();
      }
      Source source =
          makeSource(codelet, arrays, b.add(first, starts.load(b, position)));
      Value grainsEnd = b.bitAnd(size, -int64_t(stage.grain));
      Values grains = takeSteps(codelet, source, getStep(), b.word(0),
                                grainsEnd, stage.grain, totals);
      return takeSteps(codelet, source, {}, grainsEnd, size, 1, grains);
    };
    Values totals = b.forRange(b.word(0), SpanCountOp::create(b, spans.front()),
                               1, state.getUnorderedIdentities(b), takeSpan);
    storeEach(b, partial, b.word(0), totals);
    return codelet.finish(tiled);
  }

  /// One worker takes all leaves, or workers take interleaved ones. They write
  /// a state for each.
  unsigned emitLeaves(StringRef name, bool isMultiVertex) {
    CodeletBuilder codelet(kernel, program, name, isMultiVertex);
    CodeBuilder &b = codelet.b;
    Source source = addContiguousRows(codelet);
    Arrays states =
        codelet.addStates(Kind::StatesOut, "partials", Access::Output, state);
    Value count = codelet.addConstant(Kind::Count, "count", 32);
    prepareScalars(codelet);

    int64_t leafSize = ::tally::leafSize;
    auto takeLeaf = [&](Value start, ArrayRef<Role> layout, Value end) {
      storeEach(b, states, b.shr(start, leafBits),
                unsplit(state, emitStep(codelet, source, layout, start, end)));
    };
    Value begin = isMultiVertex ? b.mul(IdOp::create(b, Unit::Worker), leafSize)
                                : b.word(0);
    unsigned workers = isMultiVertex ? tiled.machine.workers : 1;
    b.forRange(begin, count, leafSize * workers, {},
               [&](Value start, ValueRange) {
                 Value left = b.sub(count, start);
                 b.when(b.compare(arith::CmpIPredicate::uge, left, leafSize),
                        [&] { takeLeaf(start, getStep(), {}); });
                 b.when(b.less(left, leafSize), [&] {
                   takeLeaf(start, sweep.getScheduleAttr().getEdge(), count);
                 });
                 return Values();
               });
    return codelet.finish(tiled);
  }

  unsigned emitMerge() {
    CodeletBuilder codelet(kernel, program, "merge" + suffix, false);
    CodeBuilder &b = codelet.b;
    Arrays in =
        codelet.addStates(Kind::StatesIn, "partials", Access::Input, state);
    Arrays out =
        codelet.addStates(Kind::StatesOut, "merged", Access::Output, state);
    Value count = codelet.addConstant(Kind::Count, "count", 8);
    codelet.prepareScalars(sweep.getCombiner());

    auto merge = cast<MergeOp>(*sweep.getPartial().user_begin());
    SplitState merged =
        emitStep(codelet, Source::ofStates(sweep, in),
                 merge.getScheduleAttr().getEdge(), b.word(0), count);
    storeEach(b, out, b.word(0), unsplit(state, merged));
    return codelet.finish(tiled);
  }

  /// Joins pairs of states into the first of each. Where members of a list are
  /// absent, the planner knows which pairs the tree makes.
  unsigned emitJoin() {
    CodeletBuilder codelet(kernel, program, "join" + suffix, false);
    CodeBuilder &b = codelet.b;
    Arrays states =
        codelet.addStates(Kind::StatesIn, "partials", Access::InOut, state);
    Array pairs = codelet.addArray({Kind::Joins}, "pairs", Access::Input,
                                   b.getI8Type(), 1);
    Value count = codelet.addConstant(Kind::Count, "count", 8);
    codelet.prepareScalars(sweep.getCombiner());

    StateFields plain = state.forMerging();
    b.forRange(b.word(0), b.mul(count, 2), 2, {}, [&](Value pair, ValueRange) {
      Value lower = b.resize(pairs.load(b, pair), b.getI64Type());
      Value upper = b.resize(pairs.load(b, b.add(pair, 1)), b.getI64Type());
      SplitState lhs = split(state, loadEach(b, states, lower));
      SplitState rhs = split(state, loadEach(b, states, upper));
      SplitState joined = {
          emitOrderedJoin(codelet, sweep, plain, lhs.ordered, rhs.ordered),
          state.joinUnordered(b, lhs.unordered, rhs.unordered)};
      storeEach(b, states, lower, unsplit(state, joined));
      return Values();
    });
    return codelet.finish(tiled);
  }

  KernelOp kernel;
  SweepOp sweep;
  StateFields state;
  std::string suffix;
  ProgramOp program;
  TiledKernel &tiled;
  bool isWholeList;
  TiledStage stage;
  /// Of each operand, in the mix whose sweeps are being emitted.
  SmallVector<Type> storage;
  /// The inputs come first. `outputRows` has each output's position here.
  SmallVector<Row> rows;
  SmallVector<size_t> outputRows;
};

} // namespace

FailureOr<TiledProgram>
mlir::tally::lowerToCodelets(KernelOp kernel, ::tally::TileMachine machine,
                             ::tally::TileMapping mapping) {
  if (failed(verifyFused(kernel)))
    return failure();
  TiledKernel tiled;
  tiled.signature = getSignature(kernel);
  tiled.machine = machine;
  tiled.mapping = std::move(mapping);
  RowsAttr rows = kernel.getRowsOrFlat();
  tiled.hasManyRows = rows.isRagged() || rows.getRowRank() != 0;
  for (ArrayRef<Type> mix : kernel.getStorageTypes())
    llvm::append_range(tiled.elementBytes.emplace_back(),
                       llvm::map_range(mix, getByteWidth));
  kernel.getContext()
      ->loadDialect<func::FuncDialect, memref::MemRefDialect, scf::SCFDialect,
                    vector::VectorDialect>();
  ProgramOp program = createProgram(kernel);

  auto sweeps = llvm::to_vector(kernel.getOps<SweepOp>());
  for (auto [number, sweep] : llvm::enumerate(sweeps)) {
    std::string suffix = sweeps.size() > 1 ? std::to_string(number) : "";
    TiledStage stage = StageLowering(sweep, suffix, program, tiled).lower();
    tiled.grain = std::max(tiled.grain, stage.grain);
    tiled.needsLeaves |= stage.isOrdered;
    tiled.stages.push_back(std::move(stage));
  }
  if (!llvm::all_of(kernel.getBody()->getTerminator()->getOperandTypes(),
                    isRowType)) {
    CodeletBuilder codelet(kernel, program, "finish", false);
    codelet.storeScalarResults();
    tiled.finish = codelet.finish(tiled);
  }
  if (sweeps.size() == 1)
    tiled.stateBytes = StateFields(sweeps.front()).recordBytes;
  program.setStateBytes(tiled.stateBytes);
  kernel.erase();
  return TiledProgram{program, std::move(tiled)};
}
