#include "compiler/lowering/Joins.h"
#include "compiler/lowering/GroupShape.h"

using namespace mlir;
using namespace mlir::tally;

/// Lines first, then columns from the top, then leaves.
SmallVector<unsigned> mlir::tally::getTreeOrder(unsigned bits) {
  unsigned columns = std::min(bits, lineBits);
  auto order = llvm::to_vector_of<unsigned>(llvm::seq(bits));
  std::reverse(order.begin(), order.begin() + columns);
  std::rotate(order.begin(), order.begin() + columns,
              order.begin() + std::min(bits, leafBits));
  return order;
}

/// The exchanges stand together, so that a target can make one of them all.
Values mlir::tally::exchangeEach(CodeBuilder &b, ValueRange values,
                                 unsigned laneBit) {
  Values scalars;
  for (Value value : values) {
    if (isa<VectorType>(value.getType()))
      llvm::append_range(scalars,
                         vector::ToElementsOp::create(b, value).getResults());
    else
      scalars.push_back(value);
  }
  for (Value &scalar : scalars)
    scalar = ExchangeOp::create(b, scalar, laneBit);

  ArrayRef<Value> rest = scalars;
  return llvm::map_to_vector(values.getTypes(), [&](Type type) -> Value {
    ArrayRef<Value> slots = rest.take_front(getSlots(type));
    rest = rest.drop_front(slots.size());
    if (!isa<VectorType>(type))
      return slots.front();
    return vector::FromElementsOp::create(b, type, slots);
  });
}

HeldStates::HeldStates(FunctionBuilder &function, const Source &source,
                       ArrayRef<Role> layout, StepAccess &access)
    : function(function), b(function.b), source(source), access(access),
      rowSlots(function.getRowSlots()) {
  for (auto [bit, role] : llvm::enumerate(layout))
    if (role == Role::Lane)
      laneBitOf.emplace(bit, function.getFirstLaneBit() + laneBitOf.size());
  if (!laneBitOf.empty())
    lane = b.resize(IdOp::create(b, Unit::Lane), b.getI32Type());
}

Values HeldStates::flatten() const {
  Values values;
  for (const Values &state : llvm::make_second_range(registers))
    values.append(state);
  return values;
}

void HeldStates::refill(ValueRange values) {
  for (Values &state : llvm::make_second_range(registers)) {
    state = values.take_front(state.size());
    values = values.drop_front(state.size());
  }
}

void HeldStates::joinOn(unsigned bit, Role role, Value loopOffset) {
  if (laneBitOf.contains(bit))
    joinLanes(bit, loopOffset);
  else if (role == Role::Vector)
    joinSlots(bit, loopOffset);
  else
    joinRegisters(bit, loopOffset);
}

Value HeldStates::addLaneBits(Value offset) {
  std::map<int, unsigned> maskByShift;
  for (auto [bit, laneBit] : laneBitOf)
    maskByShift[int(bit) - int(laneBit)] |= 1U << laneBit;
  for (auto [shift, mask] : maskByShift) {
    Value bits = b.bitAnd(lane, mask);
    offset =
        b.add(offset, shift < 0 ? b.shr(bits, -shift) : b.shl(bits, shift));
  }
  return offset;
}

Values HeldStates::join(unsigned bit, ValueRange lhs, ValueRange rhs,
                        Value loopOffset, unsigned registerOffset) {
  bool ascending = bit >= lineBits;
  Values joined = emitOrderedJoin(function, source.sweep, source.state, lhs,
                                  rhs, ascending);
  if (!access.isGuarded() || 1U << bit < source.granule)
    return joined;
  unsigned slotsLeft = getSlots(lhs.front().getType()) / rowSlots;
  Value offsets = access.addSlotNumbers(addLaneBits(loopOffset), slotsLeft);
  return b.selectEach(access.isPresent(offsets, registerOffset | 1U << bit),
                      joined, lhs);
}

bool HeldStates::isCommon(const Field &field) const {
  return field.goesBySize && !access.isGuarded() && source.isRow();
}

Values HeldStates::exchangeState(ValueRange state, unsigned laneBit) {
  SmallVector<Field> fields = source.state.getOrdered();
  Values sent, theirs;
  for (auto [field, value] : llvm::zip_equal(fields, state))
    if (!isCommon(field))
      sent.push_back(value);
  Values received = exchangeEach(b, sent, laneBit);
  ArrayRef<Value> rest = received;
  for (auto [field, value] : llvm::zip_equal(fields, state))
    theirs.push_back(isCommon(field) ? value : rest.consume_front());
  return theirs;
}

Value HeldStates::joinKeys(Value key) {
  for (unsigned laneBit : llvm::make_second_range(laneBitOf))
    key = source.state.fields[0].join(b, key, exchangeEach(b, key, laneBit)[0]);
  return key;
}

void HeldStates::joinRegisters(unsigned bit, Value loopOffset) {
  for (auto &[offset, lhs] : registers)
    lhs = join(bit, lhs, registers.extract(offset | 1U << bit).mapped(),
               loopOffset, offset);
}

/// The tree always reaches the highest vector bit first, so this folds
/// halves.
void HeldStates::joinSlots(unsigned bit, Value loopOffset) {
  int64_t half = int64_t(1) << bit;
  auto takeHalf = [&](ValueRange state, int64_t from) {
    return llvm::map_to_vector(state, [&](Value value) -> Value {
      if (half == 1)
        return vector::ExtractOp::create(b, value, from);
      return vector::ShuffleOp::create(
          b, value, value, llvm::to_vector(llvm::seq(from, from + half)));
    });
  };
  for (auto &[offset, state] : registers) {
    Values lhs = takeHalf(state, 0), rhs = takeHalf(state, half);
    state = join(bit, lhs, rhs, loopOffset, offset);
  }
}

/// While lanes hold several states, partners trade half of them: an unrolled
/// bit moves into the lanes, `bit` into the registers, and no lane idles.
/// With one state left, only the lower lane's result counts.
void HeldStates::joinLanes(unsigned bit, Value loopOffset) {
  unsigned laneBit = laneBitOf.extract(bit).mapped();
  auto exchange = [&](ValueRange state) {
    return exchangeState(state, laneBit);
  };
  if (registers.size() == 1) {
    registers[0] =
        join(bit, registers[0], exchange(registers[0]), loopOffset, 0);
    return;
  }

  unsigned traded = llvm::Log2_32(registers.rbegin()->first);
  laneBitOf[traded] = laneBit;
  Value isUpper = b.notEqual(b.bitAnd(lane, 1U << laneBit), 0);
  bool commutes =
      !access.isGuarded() &&
      llvm::all_of(source.state.getOrdered(), std::mem_fn(&Field::isFloatSum));
  for (auto &[offset, low] : registers) {
    Values high = registers.extract(offset | 1U << traded).mapped();
    Values received = exchange(b.selectEach(isUpper, low, high));
    Values lhs = b.selectEach(isUpper, commutes ? high : received, low);
    Values rhs = commutes ? received : b.selectEach(isUpper, high, received);
    low = join(bit, lhs, rhs, loopOffset, offset);
  }
}
