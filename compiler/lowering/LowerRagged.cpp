// Segments and lists, which workers take by windows. The first launch takes a
// short row through all its stages; only long ones go stage by stage. In a
// whole list every member goes stage by stage, and one more launch joins them.

#include "compiler/lowering/Plans.h"
#include "compiler/lowering/Stages.h"
#include "compiler/lowering/Windows.h"

using namespace mlir;
using namespace mlir::tally;

namespace {

class RaggedLowering {
public:
  explicit RaggedLowering(const Lowering &lowering)
      : lowering(lowering), kernel(lowering.kernel), stages(getStages(kernel)),
        mixes(kernel.getStorageTypes()),
        isWholeList(kernel.getRowsOrFlat().getKind() == RowKind::List),
        plan(lowering.program, PlanKind::Whole) {}

  void run() {
    planWindows();
    for (const Stage &stage : stages)
      plan.withTemporaries([&] { lowerStage(stage); });
    if (needsEpilogue(kernel))
      lowerEpilogue();
    plan.finish();
  }

private:
  /// The first sweep's schedule deals the rows for all of them.
  void planWindows() {
    CodeBuilder &b = plan.b;
    int64_t workers = 1;
    unsigned leastSpan = 1;
    if (!stages.empty()) {
      ScheduleAttr first = stages.front().getSchedule();
      weight = first.getWeight();
      workers = int64_t(first.getGroups()) * GroupShape(first).teams;
    }
    for (const Stage &stage : stages)
      leastSpan = std::max(leastSpan, getLeastSpan(stage.getSchedule()));
    Value rows = plan.query(Fact::Rows);
    Value total = b.add(plan.query(Fact::Count), b.mul(rows, weight));
    Value span = plan.getSpan(total, b.word(workers), leastSpan);
    Value windows = plan.ceilDiv(total, span);
    plan.allocate(
        b.mul(isWholeList ? b.word(1) : windows, lowering.merged.bytes));
    words = {{Size::Span, span},
             {Size::Windows, windows},
             {Size::WindowEnds, plan.allocate(b.mul(windows, 8))}};
  }

  /// Gives each worker of the function a window.
  void emitWindows(GroupFunction &function, Window::Order order,
                   function_ref<void(Window &)> body) {
    Window::emit(function, weight, order, [&](Window &window) {
      if (std::exchange(hasSearched, true))
        window.recall();
      else
        window.search();
      body(window);
    });
  }

  void launchWindows(GroupFunction &function) {
    plan.launch(
        function.finish(),
        plan.ceilDiv(words.at(Size::Windows), function.getShape().teams),
        words);
  }

  /// Where order matters, an empty member of a list must be told apart.
  StateFields getRecordFields(const Stage &stage) {
    StateFields state(stage.sweep);
    return isWholeList && state.isOrdered() ? state.withPresence() : state;
  }

  void lowerStage(const Stage &stage) {
    CodeBuilder &b = plan.b;
    if (stage.merge) {
      unsigned bytes = getRecordFields(stage).recordBytes;
      words[Fact::StatesIn] =
          plan.allocate(b.mul(words.at(Size::Windows), int64_t(2) * bytes));
      if (isWholeList)
        words[Size::RowStates] =
            plan.allocate(b.mul(plan.query(Fact::Rows), bytes));
    }
    for (size_t mix : llvm::seq(mixes.size()))
      lowerSweep(stage, mix);
    if (!stage.merge)
      return;
    if (kernel.getRowsOrFlat().isList())
      lowerMemberMerge(stage);
    else
      lowerSegmentMerge(stage);
    if (isWholeList)
      lowerJoin(stage);
  }

  Arrays getRecords(GroupFunction &function, const Stage &stage, Query where) {
    return function.getRecords(getRecordFields(stage), function.query(where));
  }

  void lowerSweep(const Stage &stage, size_t mix) {
    ScheduleAttr schedule = stage.getSchedule();
    std::string name = "sweep" + stage.suffix;
    if (mixes.size() > 1)
      name += "_mix" + std::to_string(mix);
    GroupFunction function(lowering, name, GroupShape(schedule), mixes[mix]);
    CodeBuilder &b = function.b;
    bool isFirst = &stage == &stages.front();

    auto inRow = [&](const Row &row, function_ref<void()> body) {
      Value isOurs;
      if (mixes.size() > 1)
        isOurs = b.equal(function.operands.getMixes().load(b, row.number), mix);
      b.when(isOurs, [&] { function.inRow(row, body); });
    };
    // A sweep starts where the last one ended, which is still in the cache.
    auto order = (&stage - stages.begin()) % 2 == 0 ? Window::Order::Forwards
                                                    : Window::Order::Backwards;
    emitWindows(function, order, [&](Window &window) {
      auto visit = [&](const Piece &piece) {
        inRow(piece.row, [&] {
          emitPiece(function, window, stage, piece, isFirst && !isWholeList);
        });
      };
      auto visitTier = [&](size_t tier, const Row &row) {
        inRow(row, [&] { emitTier(function, tier, row); });
      };
      if (!isFirst && !isWholeList)
        window.forEachChunk(visit);
      else if (schedule.getTiers().empty())
        window.forEachPiece(visit);
      else
        window.forEachPieceInTiers(schedule.getTiers(), visitTier, visit);
    });
    launchWindows(function);
  }

  void emitTier(GroupFunction &function, size_t tier, const Row &row) {
    auto getLayout = [&](const Stage &stage) {
      return stage.getSchedule().getTiers()[tier].getRoles();
    };
    Team team(function, countOf(getLayout(stages.front()), Role::Lane));
    function.prepareArguments();
    finishRow(function, team, stages, [&](const Stage &stage) {
      Source source = function.getSource(stage.sweep);
      source.isTier = true;
      return team.reduceStep(source, getLayout(stage), row.length);
    });
  }

  void emitPiece(GroupFunction &function, Window &window, const Stage &stage,
                 const Piece &piece, bool finishesShortRows) {
    CodeBuilder &b = function.b;
    Team team(function);
    auto reduce = [&](const Stage &next) {
      return team.reduceRange(function.getSource(next.sweep),
                              next.getSchedule(), piece.begin,
                              function.query(Size::Span), piece.row.length);
    };
    function.prepareArguments();
    Values state = reduce(stage);
    Value isShort = b.bitXor(piece.isLong, 1);
    if (stage.merge)
      team.whenLeader([&] {
        Values record = state;
        if (getRecordFields(stage).hasPresence)
          record.push_back(b.notEqual(piece.row.length, 0));
        b.when(piece.isLong, [&] {
          storeEach(b, getRecords(function, stage, {Fact::StatesIn, 0}),
                    b.add(window.getFirstRecord(piece), window.getChunk(piece)),
                    record);
        });
        if (isWholeList)
          b.when(isShort, [&] {
            storeEach(b, getRecords(function, stage, {Size::RowStates, 0}),
                      piece.row.number, record);
          });
      });
    if (finishesShortRows)
      b.when(isShort, [&] {
        passOn(function, team, stage, state);
        finishRow(function, team, ArrayRef(stages).drop_front(), reduce);
      });
  }

  Values reduceRecords(GroupFunction &function, Team &team, Stage stage,
                       const Arrays &records, Value span, Value count) {
    function.prepareScalars(stage.sweep.getCombiner());
    return team.reduceRange(
        Source::ofStates(stage.sweep, getRecordFields(stage), records),
        stage.merge.getScheduleAttr(), function.b.word(0), span, count);
  }

  /// Joins the states of a long row's chunks.
  void emitMerge(GroupFunction &function, Team &team, Window &window,
                 Stage stage, const Piece &piece) {
    CodeBuilder &b = function.b;
    function.inRow(piece.row, [&] {
      StateFields fields = getRecordFields(stage);
      Value offset = b.mul(window.getFirstRecord(piece), fields.recordBytes);
      Arrays records = function.getRecords(
          fields, b.add(function.query(Fact::StatesIn), offset));
      Value count = window.countChunks(piece);
      Value span = b.max(
          b.shr(b.ceilPowerOfTwo(count), llvm::Log2_32(team.getWorkers())),
          getLeastSpan(stage.merge.getScheduleAttr()));
      Values state = reduceRecords(function, team, stage, records, span, count);
      team.whenLeader([&] {
        if (!isWholeList)
          return keepMerged(function, stage, state);
        storeEach(b, getRecords(function, stage, {Size::RowStates, 0}),
                  piece.row.number, state);
      });
    });
  }

  /// A long segment is merged by the worker in whose window it starts. One
  /// worker would take long over a huge one, so there all of its group help.
  /// They can: such a segment is the last that starts in their windows.
  void lowerSegmentMerge(Stage stage) {
    ScheduleAttr schedule = stage.merge.getScheduleAttr();
    GroupShape shape(schedule);
    GroupFunction function(lowering, "merge" + stage.suffix, shape);
    function.markBrief();
    CodeBuilder &b = function.b;
    unsigned most = std::max(getLeastSpan(schedule), shape.teams);
    emitWindows(function, Window::Order::Forwards, [&](Window &window) {
      window.forLongRow([&](const Piece &piece) {
        Value isSmall = shape.teams == 1
                            ? Value()
                            : b.less(window.countChunks(piece), most + 1);
        b.when(isSmall, [&] {
          Team team(function);
          emitMerge(function, team, window, stage, piece);
        });
      });
    });
    if (shape.teams > 1)
      Window::forLastLongRow(
          function, weight, [&](Window &window, const Piece &piece) {
            b.when(b.less(b.word(most), window.countChunks(piece)), [&] {
              Team team = Team::ofGroup(function);
              emitMerge(function, team, window, stage, piece);
            });
          });
    launchWindows(function);
  }

  /// A list has few enough members to look at each. A whole group merges one.
  void lowerMemberMerge(Stage stage) {
    GroupFunction function(lowering, "merge" + stage.suffix,
                           GroupShape(stage.merge.getScheduleAttr()));
    Team team = Team::ofGroup(function);
    Window::forEachLongRow(function, weight,
                           [&](Window &window, const Piece &piece) {
                             emitMerge(function, team, window, stage, piece);
                             // The next member uses the same shared memory.
                             team.synchronize();
                           });

    PlanBuilder::Words own = words;
    Value rows = plan.query(Fact::Rows);
    Value turns = plan.ceilDiv(rows, words.at(Size::Windows));
    own[Size::RowGroups] = plan.ceilDiv(rows, turns);
    plan.launch(function.finish(), own[Size::RowGroups], own);
  }

  /// Joins the members of a list.
  void lowerJoin(Stage stage) {
    GroupFunction function(lowering, "join" + stage.suffix,
                           GroupShape(stage.merge.getScheduleAttr()));
    Arrays records = getRecords(function, stage, {Size::RowStates, 0});
    Value span = function.query(Size::Span), count = function.query(Fact::Rows);
    Team team = Team::ofGroup(function);
    Values state = reduceRecords(function, team, stage, records, span, count);
    state.pop_back_n(getRecordFields(stage).hasPresence ? 1 : 0);
    team.whenLeader([&] { keepMerged(function, stage, state); });

    PlanBuilder::Words own = words;
    own[Size::Span] =
        plan.getSpan(plan.query(Fact::Rows), plan.b.word(team.getWorkers()),
                     getLeastSpan(stage.merge.getScheduleAttr()));
    plan.launch(function.finish(), plan.b.word(1), own);
  }

  void lowerEpilogue() {
    GroupFunction function(lowering, "epilogue", GroupShape());
    if (isWholeList) {
      function.storeScalarResults();
      return plan.launch(function.finish(), plan.b.word(1), words);
    }
    auto store = [&](const Piece &piece) {
      function.inRow(piece.row, [&] { function.storeScalarResults(); });
    };
    // With no sweep there is one window, so no row is long.
    emitWindows(function, Window::Order::Forwards, [&](Window &window) {
      if (stages.empty())
        window.forEachPiece(store);
      else
        window.forLongRow(store);
    });
    launchWindows(function);
  }

  const Lowering &lowering;
  KernelOp kernel;
  SmallVector<Stage> stages;
  SmallVector<SmallVector<Type>> mixes;
  bool isWholeList;
  PlanBuilder plan;
  PlanBuilder::Words words;
  unsigned weight = 1;
  bool hasSearched = false;
};

} // namespace

void mlir::tally::lowerRagged(const Lowering &lowering) {
  RaggedLowering(lowering).run();
}
