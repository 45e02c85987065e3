// Rows of one length. If there are enough of them, a team takes each through
// all its stages. Otherwise groups take chunks of them, stage by stage.

#include "compiler/lowering/Plans.h"
#include "compiler/lowering/Relay.h"
#include "compiler/lowering/Stages.h"

using namespace mlir;
using namespace mlir::tally;

/// Rows for each thread of a function that only computes scalars.
static constexpr unsigned epilogueGrain = 64;

namespace {

/// A function, and what its launch needs to know.
struct GridEntry : Entry {
  GroupShape shape;
};

class GridLowering {
public:
  explicit GridLowering(const Lowering &lowering)
      : lowering(lowering), kernel(lowering.kernel),
        rows(kernel.getRowsOrFlat()), stages(getStages(kernel)) {}

  void run() {
    if (takesWholeRows(kernel))
      return lowerWholeRows();
    for (const Stage &stage : stages) {
      bool hasRelay = usesRelay(stage.sweep);
      sweeps.push_back(hasRelay ? emitSweepAndMerge(stage) : emitSweep(stage));
      merges.push_back(stage.merge && !hasRelay ? emitMerge(stage)
                                                : GridEntry());
    }
    addWholePlan();
    if (canTakePieces())
      addPiecePlans();
  }

private:
  //===--------------------------------------------------------------------===//
  // Functions
  //===--------------------------------------------------------------------===//

  /// The rows of this thread, if its group is number `rowGroup` of those that
  /// cover the rows. Past the last bundle, a team repeats it.
  Row findRow(GroupFunction &function, Value rowGroup) {
    CodeBuilder &b = function.b;
    Row row;
    if (rows.getRowRank() == 0)
      return row;
    GroupShape shape = function.getShape();
    Value team =
        b.shr(IdOp::create(b, Unit::Worker), llvm::Log2_32(shape.teamWorkers));
    Value bundle =
        b.add(b.mul(b.add(b.mul(rowGroup, shape.teams), team), shape.rowLanes),
              b.bitAnd(IdOp::create(b, Unit::Lane), shape.rowLanes - 1));
    if (shape.teams * shape.rowLanes > 1) {
      Value bundles = function.query(Size::Bundles);
      row.isLive = b.less(bundle, bundles);
      bundle = b.min(bundle, b.sub(bundles, 1));
    }

    unsigned inner = rows.getRowRank() - 1;
    auto getExtent = [&](unsigned i) {
      return function.query({Fact::Extent, i});
    };
    row.coordinates.resize(inner + 1);
    for (unsigned i = inner; i > 0; --i) {
      Value extent = getExtent(i);
      if (i == inner)
        extent = b.shr(b.add(extent, shape.rowSlots - 1),
                       llvm::Log2_32(shape.rowSlots));
      Value outer = b.div(bundle, extent);
      row.coordinates[i] = b.sub(bundle, b.mul(outer, extent));
      bundle = outer;
    }
    row.coordinates[0] = bundle;
    row.coordinates[inner] = b.mul(row.coordinates[inner], shape.rowSlots);
    if (!function.operands.areBundlesWhole())
      fitLastBundle(b, row, getExtent(inner), shape.rowSlots);

    row.record = row.coordinates[0];
    for (unsigned i = 1; i <= inner; ++i)
      row.record = b.add(b.mul(row.record, getExtent(i)), row.coordinates[i]);
    return row;
  }

  /// A bundle that would pass the last column moves back to end there. Its
  /// loads then need no mask, and it stores only the rows that are its own.
  static void fitLastBundle(CodeBuilder &b, Row &row, Value columns,
                            unsigned slots) {
    Value &column = row.coordinates.back();
    Value moved = b.min(column, b.sub(columns, slots));
    Value repeated = b.sub(column, moved);
    if (row.isLive)
      repeated = b.select(row.isLive, repeated, slots);
    row.isLive =
        b.compare(arith::CmpIPredicate::uge, b.slotNumbers(slots),
                  b.broadcast(b.resize(repeated, b.getI32Type()), slots));
    column = moved;
  }

  /// Runs `body` in each row that this thread takes in turn.
  void forEachTurn(GroupFunction &function, bool takesTurns,
                   function_ref<void()> body) {
    CodeBuilder &b = function.b;
    Value group = IdOp::create(b, Unit::Group);
    if (!takesTurns || rows.getRowRank() == 0)
      return function.inRow(findRow(function, group), body);
    Value turns = function.query(Size::Turns);
    Value first = b.mul(group, turns);
    Value end = b.min(b.add(first, turns), function.query(Size::RowGroups));
    b.forRange(first, end, 1, {}, [&](Value rowGroup, ValueRange) {
      function.inRow(findRow(function, rowGroup), body);
      return Values();
    });
  }

  /// Workers that meet in shared memory use it once.
  static bool takesTurns(ScheduleAttr schedule) {
    return schedule.getWorkers() == 1 && schedule.getGrain() > 1;
  }

  GridEntry emitWholeRows() {
    ScheduleAttr first = stages.front().getSchedule();
    GroupFunction function(lowering, "rows", GroupShape(first));
    function.takeWholeRows();
    Team team(function);
    Value count = function.query(Fact::Count);
    forEachTurn(function, takesTurns(first), [&] {
      function.prepareArguments();
      finishRow(function, team, stages, [&](const Stage &stage) {
        ScheduleAttr schedule = stage.getSchedule();
        Source source = function.getSource(stage.sweep);
        if (takesOneStep(schedule, rows))
          return team.reduceStep(source, schedule.getEdge(), count);
        return team.reduceRange(source, schedule, function.b.word(0),
                                function.query(Size::Span), count);
      });
    });
    return {function.finish(), function.getShape()};
  }

  /// Each team writes the state of its chunk. A row's records lie together.
  GridEntry emitSweep(const Stage &stage) {
    ScheduleAttr schedule = stage.getSchedule();
    GroupFunction function(lowering, "sweep" + stage.suffix,
                           GroupShape(schedule));
    CodeBuilder &b = function.b;
    Value span = function.query(Size::Span);
    Value chunk = IdOp::create(b, Unit::Group), rowGroup;
    if (rows.getRowRank() != 0) {
      // Groups that run together then read neighbouring columns.
      Value group = chunk, rowGroups = function.query(Size::RowGroups);
      chunk = b.div(group, rowGroups);
      rowGroup = b.sub(group, b.mul(chunk, rowGroups));
    }
    Row row = findRow(function, rowGroup);
    function.inRow(row, [&] {
      Source source = function.getSource(stage.sweep);
      Team team(function);
      Values state = team.reduceRange(
          source, schedule, b.mul(chunk, b.mul(span, schedule.getWorkers())),
          span, function.query(Fact::Count));
      if (state.empty())
        return;
      team.whenLeader([&] {
        storeEach(b,
                  getChunkRecords(function, source.state, row,
                                  function.query(Fact::StateOut)),
                  chunk, state);
      });
    });
    return {function.finish(), function.getShape()};
  }

  static Arrays getChunkRecords(GroupFunction &function,
                                const StateFields &state, const Row &row,
                                Value address) {
    if (!row.record)
      return function.getRecords(state, address);
    CodeBuilder &b = function.b;
    Value rowBytes = b.mul(function.query(Size::Chunks), state.recordBytes);
    return function.getRecords(
        state, b.add(address, b.mul(row.record, rowBytes)), rowBytes);
  }

  bool canTakePieces() const {
    return rows.isFlat() && stages.size() == 1 && stages.front().merge;
  }

  /// Where a piece's state goes, or 0 if the row is to be finished.
  Value getStateOut(GroupFunction &function) {
    return canTakePieces() ? function.query(Fact::StateOut)
                           : function.b.word(0);
  }

  GridEntry emitSweepAndMerge(const Stage &stage) {
    ScheduleAttr schedule = stage.getSchedule();
    GroupFunction function(lowering, "reduce" + stage.suffix,
                           GroupShape(schedule));
    CodeBuilder &b = function.b;
    Value span = function.query(Size::Span);
    Value begin =
        b.mul(IdOp::create(b, Unit::Group), b.mul(span, schedule.getWorkers()));
    Team team(function);
    team.prefetchSpans(function.getInputs(stage.sweep), schedule, begin, span,
                       function.query(Fact::Count));
    Source source = function.getSource(stage.sweep);
    Value spansBefore =
        b.mul(IdOp::create(b, Unit::Group), schedule.getWorkers());
    relayStates(function, team, source,
                team.reduceSpans(
                    source, schedule, begin, span, function.query(Fact::Count),
                    b.sub(function.query(Size::Spans), spansBefore)),
                getStateOut(function),
                [&](ValueRange state) { keepMerged(function, stage, state); });
    return {function.finish(), function.getShape()};
  }

  GridEntry emitMerge(Stage stage) {
    ScheduleAttr schedule = stage.merge.getScheduleAttr();
    GroupFunction function(lowering, "merge" + stage.suffix,
                           GroupShape(schedule));
    CodeBuilder &b = function.b;
    Row row = findRow(function, IdOp::create(b, Unit::Group));
    function.inRow(row, [&] {
      StateFields fields(stage.sweep);
      Arrays records = getChunkRecords(function, fields, row,
                                       function.query(Fact::StatesIn));
      function.prepareScalars(stage.sweep.getCombiner());
      Team team(function);
      Values state = team.reduceRange(
          Source::ofStates(stage.sweep, records), schedule, b.word(0),
          function.query(Size::Span), function.query(Size::Chunks));
      team.whenLeader([&] {
        Value out = getStateOut(function);
        b.when(b.notEqual(out, 0), [&] {
          storeEach(b, function.getRecords(fields, out), b.word(0), state);
        });
        b.when(b.equal(out, 0), [&] { keepMerged(function, stage, state); });
      });
    });
    return {function.finish(), function.getShape()};
  }

  GridEntry emitEpilogue() {
    GroupFunction function(lowering, "epilogue", GroupShape());
    forEachTurn(function, true, [&] { function.storeScalarResults(); });
    return {function.finish(), function.getShape()};
  }

  //===--------------------------------------------------------------------===//
  // Plans
  //===--------------------------------------------------------------------===//

  /// The sizes by which `findRow` deals out rows.
  PlanBuilder::Words dealRows(PlanBuilder &plan, GroupShape shape) {
    CodeBuilder &b = plan.b;
    if (rows.getRowRank() == 0)
      return {{Size::RowGroups, b.word(1)}};
    Value bundles = plan.query(Fact::Rows);
    if (shape.rowSlots > 1) {
      Value columns = b.max(plan.query(Fact::Extent, rows.getRowRank() - 1), 1);
      plan.requireAtMost(b.word(shape.rowSlots), columns);
      bundles = b.mul(plan.ceilDiv(bundles, columns),
                      plan.ceilDiv(columns, shape.rowSlots));
    }
    return {{Size::Bundles, bundles},
            {Size::RowGroups,
             plan.ceilDiv(bundles, int64_t(shape.teams) * shape.rowLanes)}};
  }

  static void launchTurns(PlanBuilder &plan, const Entry &entry,
                          PlanBuilder::Words words, Value turns) {
    words[Size::Turns] = turns;
    plan.launch(entry, plan.ceilDiv(words.at(Size::RowGroups), turns), words);
  }

  void lowerWholeRows() {
    GridEntry entry = emitWholeRows();
    PlanBuilder plan(lowering.program, PlanKind::Whole);
    CodeBuilder &b = plan.b;
    Value count = plan.query(Fact::Count);
    if (rows.getLengthBits() < ::tally::SizeClass::unbounded)
      plan.requireAtMost(count, b.word(int64_t(1) << rows.getLengthBits()));

    size_t stepBits = 0;
    for (const Stage &stage : stages)
      stepBits = std::max(stepBits, stage.getSchedule().getStep().size());
    PlanBuilder::Words words = dealRows(plan, entry.shape);
    words[Size::Span] =
        plan.getSpan(count, b.word(entry.shape.teamWorkers), 1U << stepBits);
    ScheduleAttr schedule = stages.front().getSchedule();
    Value turns = b.word(1);
    if (takesTurns(schedule))
      turns = plan.ceilDiv(b.word(schedule.getGrain()),
                           b.mul(b.max(count, 1), entry.shape.rowSlots));
    launchTurns(plan, entry, words, turns);
    plan.finish();
  }

  /// There is a group even for nothing, since the results must be written.
  void launchWithRelay(PlanBuilder &plan, size_t stage, Value groups,
                       PlanBuilder::Words words) {
    CodeBuilder &b = plan.b;
    words[Size::Chunks] = groups = b.max(groups, 1);
    // Each level has a 64th of the states below it at most, rounded up.
    Value states = b.add(b.add(groups, plan.ceilDiv(groups, 32)), 2);
    words[Size::Relay] = RelayMemoryOp::create(
        b, b.mul(states, getRelayBytes(StateFields(stages[stage].sweep))));
    plan.launch(sweeps[stage], groups, words);
  }

  void launchMerge(PlanBuilder &plan, size_t stage, Value states, Value count,
                   Value stateOut) {
    ScheduleAttr schedule = stages[stage].merge.getScheduleAttr();
    PlanBuilder::Words words = dealRows(plan, merges[stage].shape);
    words.insert(
        {{Size::Span, plan.getSpan(count, plan.b.word(schedule.getWorkers()),
                                   getLeastSpan(schedule))},
         {Size::Chunks, count},
         {Fact::StatesIn, states},
         {Fact::StateOut, stateOut}});
    plan.launch(merges[stage], words.at(Size::RowGroups), words);
  }

  Value countRows(PlanBuilder &plan) {
    return rows.getRowRank() == 0 ? plan.b.word(1) : plan.query(Fact::Rows);
  }

  void launchStage(PlanBuilder &plan, size_t stage, Value stateOut) {
    CodeBuilder &b = plan.b;
    ScheduleAttr schedule = stages[stage].getSchedule();
    PlanBuilder::Words words = dealRows(plan, sweeps[stage].shape);
    Value rowGroups = words.at(Size::RowGroups);
    Value groupsPerRow =
        plan.ceilDiv(b.word(schedule.getGroups()), b.max(rowGroups, 1));
    Value count = plan.query(Fact::Count);
    Value span = plan.getSpan(count, b.mul(groupsPerRow, schedule.getWorkers()),
                              getLeastSpan(schedule));
    Value chunks = plan.ceilDiv(count, b.mul(span, schedule.getWorkers()));
    words.insert({{Size::Span, span}, {Size::Chunks, chunks}});
    if (!stages[stage].merge)
      return plan.launch(sweeps[stage], b.mul(rowGroups, chunks), words);
    if (usesRelay(stages[stage].sweep)) {
      words.insert({{Size::Spans, plan.ceilDiv(count, span)},
                    {Fact::StatesIn, b.word(0)},
                    {Fact::StateCount, b.word(0)},
                    {Fact::StateOut, stateOut}});
      return launchWithRelay(plan, stage, chunks, words);
    }

    plan.withTemporaries([&] {
      unsigned bytes = StateFields(stages[stage].sweep).recordBytes;
      Value states =
          plan.allocate(b.mul(b.mul(countRows(plan), chunks), bytes));
      words[Fact::StateOut] = states;
      plan.launch(sweeps[stage], b.mul(rowGroups, chunks), words);
      launchMerge(plan, stage, states, chunks, stateOut);
    });
  }

  void addWholePlan() {
    PlanBuilder plan(lowering.program, PlanKind::Whole);
    if (stages.size() > 1)
      plan.allocate(plan.b.mul(countRows(plan), lowering.merged.bytes));
    for (size_t stage : llvm::seq(stages.size()))
      launchStage(plan, stage, plan.b.word(0));
    if (needsEpilogue(kernel)) {
      GridEntry entry = emitEpilogue();
      PlanBuilder::Words words = dealRows(plan, entry.shape);
      launchTurns(plan, entry, words, plan.b.word(epilogueGrain));
    }
    plan.finish();
  }

  void addPiecePlans() {
    ProgramOp program = lowering.program;
    program.setStateBytes(StateFields(stages.front().sweep).recordBytes);
    PlanBuilder subtree(program, PlanKind::Subtree);
    launchStage(subtree, 0, subtree.query(Fact::StateOut));
    subtree.finish();

    for (PlanKind kind : {PlanKind::Merge, PlanKind::Finish}) {
      PlanBuilder plan(program, kind);
      Value states = plan.query(Fact::StatesIn);
      Value count = plan.query(Fact::StateCount);
      Value out =
          kind == PlanKind::Merge ? plan.query(Fact::StateOut) : plan.b.word(0);
      if (merges[0].name)
        launchMerge(plan, 0, states, count, out);
      else
        launchWithRelay(plan, 0, plan.ceilDiv(count, sweeps[0].threads),
                        {{Fact::Count, plan.b.word(0)},
                         {Size::Span, plan.b.word(1)},
                         {Size::Spans, plan.b.word(0)},
                         {Fact::StatesIn, states},
                         {Fact::StateCount, count},
                         {Fact::StateOut, out}});
      plan.finish();
    }
  }

  const Lowering &lowering;
  KernelOp kernel;
  RowsAttr rows;
  SmallVector<Stage> stages;
  SmallVector<GridEntry, 2> sweeps, merges;
};

} // namespace

void mlir::tally::lowerGrid(const Lowering &lowering) {
  GridLowering(lowering).run();
}
