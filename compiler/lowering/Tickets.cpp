#include "compiler/lowering/Tickets.h"
#include "runtime/Executable.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr unsigned bytesPerTicket = sizeof(uint32_t);

bool mlir::tally::usesTickets(SweepOp sweep) {
  RowsAttr rows = sweep.getParentOp<KernelOp>().getRowsOrFlat();
  ScheduleAttr schedule = sweep.getScheduleAttr();
  return schedule.getTickets() && schedule.getWorkers() > 1 &&
         sweep.getPartial() && !rows.isRagged() && rows.getRowRank() == 0;
}

/// The higher levels together take fewer tickets than the first.
unsigned mlir::tally::getMostGroupsWithTickets(unsigned threads) {
  return ::tally::ticketBytes / bytesPerTicket / 2 * threads;
}

namespace {
/// A level's groups and what they read. All but the address are i32.
struct Level {
  static constexpr unsigned size = 5;
  static Level of(ValueRange values) {
    return {values[0], values[1], values[2], values[3], values[4]};
  }
  Values getValues() const { return {group, groups, before, from, count}; }

  Value group, groups;
  /// The tickets that the levels below have taken.
  Value before;
  /// The records of the level below.
  Value from, count;
};
} // namespace

void mlir::tally::joinGroups(GroupFunction &function, Team &team,
                             const Source &source, const ThreadStates &own,
                             Value stateOut,
                             function_ref<void(ValueRange)> finish) {
  CodeBuilder &b = function.b;
  const StateFields &fields = source.state;
  unsigned run = function.getShape().getThreads();
  auto narrow = [&](Value word) { return b.resize(word, b.getI32Type()); };
  auto widen = [&](Value number) { return b.resize(number, b.getI64Type()); };

  auto joinRun = [&](const Level &level, ValueRange held) {
    Value first = b.mul(level.group, run);
    Value mine = b.add(first, team.getThread());
    Values loaded = b.when(b.less(mine, level.count), held, [&] {
      return loadEach(b, function.getRecords(fields, level.from), widen(mine));
    });
    Value isOwn = b.equal(level.count, 0);
    return team.joinThreads(
        source,
        {loaded, b.select(isOwn, own.spacing, 1),
         b.select(isOwn, own.end, b.min(b.sub(level.count, first), run))});
  };

  Value chunks = narrow(function.query(Size::Chunks));
  Level lowest{narrow(IdOp::create(b, Unit::Group)), chunks,
               b.zero(b.getI32Type()), function.query(Fact::StatesIn),
               narrow(function.query(Fact::StateCount))};
  Values carried = lowest.getValues();
  carried.push_back(function.query(Size::Records));
  carried.append(own.fields);
  b.repeat(carried, [&](ValueRange now) {
    Level level = Level::of(now);
    Value to = now[Level::size];
    Values state = joinRun(level, now.drop_front(Level::size + 1));

    Level next{b.shr(level.group, llvm::Log2_32(run)),
               b.shr(b.add(level.groups, run - 1), llvm::Log2_32(run)),
               {},
               to,
               level.groups};
    next.before = b.add(level.before, next.groups);
    Value isTop = b.equal(level.groups, 1);
    team.whenLeader([&] {
      Value address = b.select(isTop, stateOut, to);
      b.choose(
          b.equal(address, 0),
          [&] {
            finish(state);
            return Values();
          },
          [&] {
            storeEach(b, function.getRecords(fields, address),
                      widen(level.group), state);
            return Values();
          });
    });
    Value meets = b.bitXor(isTop, 1);
    if (SweepOp(source.sweep).getScheduleAttr().getCrowd() != 0)
      meets = b.bitAnd(meets, b.equal(function.query(Size::IsCrowd), 0));
    Values goesOn = b.when(meets, b.zero(b.getI1Type()), [&] {
      Value ticket = widen(b.add(level.before, next.group));
      return Values{ArriveOp::create(
          b,
          b.add(function.query(Fact::Tickets), b.mul(ticket, bytesPerTicket)),
          b.min(b.sub(level.groups, b.mul(next.group, run)), run))};
    });

    Values results = next.getValues();
    results.push_back(
        b.add(to, b.mul(widen(level.groups), fields.recordBytes)));
    results.append(getEmptyState(b, fields));
    return std::pair(goesOn.front(), results);
  });
}
