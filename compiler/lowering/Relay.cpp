// A state travels in cells: up to 32 bits of its own, and a mark that they have
// come. One access moves both, so neither side needs a fence.

#include "compiler/lowering/Relay.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr unsigned mostPartBits = 32;

bool mlir::tally::usesRelay(SweepOp sweep) {
  RowsAttr rows = sweep.getParentOp<KernelOp>().getRowsOrFlat();
  ScheduleAttr schedule = sweep.getScheduleAttr();
  return schedule.getRelay() && schedule.getWorkers() > 1 &&
         sweep.getPartial() && !rows.isRagged() && rows.getRowRank() == 0;
}

namespace {
/// How a state is cut into parts, each an i32 that goes in a cell. A small
/// state is one part, in as narrow a cell as will do, so that more groups fit
/// in the relay's memory.
class Cells {
public:
  explicit Cells(const StateFields &state) : state(state) {
    unsigned bits = 0;
    for (const Field &field : state.fields) {
      bits += getBitWidth(field.type);
      count += llvm::divideCeil(getBitWidth(field.type), mostPartBits);
    }
    markBit = std::min(bits, mostPartBits);
    bytes = llvm::bit_ceil(markBit / 8 + 1);
    if (isPacked())
      count = 1;
  }

  unsigned getBytes() const { return count * bytes; }

  void post(CodeBuilder &b, Value address, ValueRange fields) const {
    for (auto [part, at] :
         llvm::zip_equal(toParts(b, fields), getAddresses(b, address)))
      AtomicStoreOp::create(
          b, b.bitOr(b.resize(part, getType(b)), int64_t(1) << markBit), at);
  }

  /// Where `isWanted`, waits for a state and clears its cells. Other threads
  /// get the state of no elements.
  Values collect(CodeBuilder &b, Value address, Value isWanted) const {
    Values addresses = getAddresses(b, address);
    Type i32 = b.getI32Type();
    // The parts, and then whether all of them have come.
    Values unwanted(count + 1, b.integer(i32, 1));
    Values arrived = b.repeat(unwanted, [&](ValueRange) {
      Values loaded = b.when(isWanted, unwanted, [&] {
        Values parts;
        Value marks = unwanted.back();
        for (Value at : addresses) {
          Value cell = AtomicLoadOp::create(b, getType(b), at);
          parts.push_back(b.resize(cell, i32));
          marks = b.bitAnd(marks, b.resize(b.shr(cell, markBit), i32));
        }
        parts.push_back(marks);
        return parts;
      });
      // Lanes leave together, so ptxas needs no code for a warp that has
      // parted.
      Value waiting = VoteOp::create(b, b.equal(loaded.back(), 0));
      return std::pair(b.notEqual(waiting, 0), loaded);
    });

    return b.when(isWanted, getEmptyState(b, state), [&] {
      for (Value at : addresses)
        AtomicStoreOp::create(b, b.zero(getType(b)), at);
      return fromParts(b, arrived);
    });
  }

private:
  bool isPacked() const { return markBit < mostPartBits; }
  Type getType(CodeBuilder &b) const { return b.getIntegerType(8 * bytes); }

  Values getAddresses(CodeBuilder &b, Value first) const {
    Values addresses;
    for (int64_t cell = 0; cell < count; ++cell)
      addresses.push_back(b.add(first, cell * bytes));
    return addresses;
  }

  Values toParts(CodeBuilder &b, ValueRange fields) const {
    Values parts;
    for (Value field : fields)
      parts.append(b.splitIntoHalves(field));
    if (!isPacked())
      return parts;
    Value packed = b.zero(b.getI32Type());
    for (Value field : llvm::reverse(fields))
      packed = b.bitOr(b.shl(packed, getBitWidth(field.getType())),
                       parts.pop_back_val());
    return {packed};
  }

  Values fromParts(CodeBuilder &b, ArrayRef<Value> parts) const {
    unsigned shift = 0;
    return llvm::map_to_vector(state.fields, [&](const Field &field) {
      if (!isPacked())
        return b.joinHalves(parts, field.type);
      Value bits = b.shr(parts.front(), shift);
      shift += getBitWidth(field.type);
      return b.fromBits(b.resize(bits, getBitsType(field.type)), field.type);
    });
  }

  const StateFields &state;
  unsigned count = 0, bytes, markBit;
};
} // namespace

unsigned mlir::tally::getRelayBytes(const StateFields &state) {
  return Cells(state).getBytes();
}

namespace {
/// What a group brings to a level. `group` and `groups` are i32.
struct Level {
  static Level of(ValueRange values) {
    return {values[0],
            values[1],
            values[2],
            {values.drop_front(5), values[3], values[4]}};
  }
  Values getValues() const {
    Values values = {group, groups, cells, held.spacing, held.end};
    values.append(held.fields);
    return values;
  }

  Value group, groups;
  /// The address at which the level's groups post.
  Value cells;
  ThreadStates held;
};
} // namespace

/// The group's own states, or its run of those at StatesIn.
static ThreadStates loadFirstStates(GroupFunction &function, Team &team,
                                    const StateFields &state,
                                    const ThreadStates &own, Value group) {
  CodeBuilder &b = function.b;
  unsigned run = function.getShape().getThreads();
  Value count = b.resize(function.query(Fact::StateCount), b.getI32Type());
  Values held = {own.spacing, own.end};
  held.append(own.fields);
  held = b.when(b.notEqual(count, 0), held, [&] {
    Value first = b.mul(group, run), mine = b.add(first, team.getThread());
    Arrays records = function.getRecords(state, function.query(Fact::StatesIn));
    Values loaded = {b.integer(b.getI32Type(), 1),
                     b.min(b.sub(count, first), run)};
    loaded.append(b.when(b.less(mine, count), own.fields, [&] {
      return loadEach(b, records, b.resize(mine, b.getI64Type()));
    }));
    return loaded;
  });
  return {Values(ArrayRef(held).drop_front(2)), held[0], held[1]};
}

void mlir::tally::relayStates(GroupFunction &function, Team &team,
                              const Source &source, const ThreadStates &own,
                              Value stateOut,
                              function_ref<void(ValueRange)> finish) {
  CodeBuilder &b = function.b;
  const StateFields &fields = source.state;
  Cells cells(fields);
  unsigned run = function.getShape().getThreads();
  unsigned runBits = llvm::Log2_32(run);
  Type i32 = b.getI32Type();
  auto keep = [&](ValueRange state) {
    b.when(b.equal(stateOut, 0), [&] { finish(state); });
    b.when(b.notEqual(stateOut, 0), [&] {
      storeEach(b, function.getRecords(fields, stateOut), b.word(0), state);
    });
  };

  Value id = b.resize(IdOp::create(b, Unit::Group), i32);
  Level lowest{id, b.resize(function.query(Size::Chunks), i32),
               function.query(Size::Relay),
               loadFirstStates(function, team, fields, own, id)};
  b.repeat(lowest.getValues(), [&](ValueRange now) {
    Level level = Level::of(now);
    auto cellsOf = [&](Value group) {
      return b.add(level.cells,
                   b.mul(b.resize(group, b.getI64Type()), cells.getBytes()));
    };
    Values state = team.joinThreads(source, level.held);
    Value isTop = b.equal(level.groups, 1), isBelow = b.bitXor(isTop, 1);
    team.whenLeader([&] {
      b.when(isBelow, [&] { cells.post(b, cellsOf(level.group), state); });
      b.when(isTop, [&] { keep(state); });
    });

    Value first = b.bitAnd(level.group, -int64_t(run));
    Value count = b.min(b.sub(level.groups, first), run);
    Value goesOn =
        b.bitAnd(isBelow, b.equal(b.add(level.group, 1), b.add(first, count)));
    Values collected = b.when(goesOn, state, [&] {
      // The next join uses the same shared memory.
      team.synchronize();
      Value thread = team.getThread();
      return cells.collect(b, cellsOf(b.add(first, thread)),
                           b.less(thread, count));
    });
    Level next{b.shr(level.group, runBits),
               b.shr(b.add(level.groups, run - 1), runBits),
               cellsOf(level.groups),
               {collected, b.integer(i32, 1), count}};
    return std::pair(goesOn, next.getValues());
  });
}
