#include "compiler/lowering/StateFields.h"
#include "compiler/lowering/Casts.h"
#include "compiler/lowering/Float8.h"
#include "compiler/lowering/Function.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;
using vector::CombiningKind;

static std::optional<CombiningKind> getExactKind(Operation *op) {
  using namespace arith;
  return TypeSwitch<Operation *, std::optional<CombiningKind>>(op)
      .Case([](AddIOp) { return CombiningKind::ADD; })
      .Case([](MulIOp) { return CombiningKind::MUL; })
      .Case([](AndIOp) { return CombiningKind::AND; })
      .Case([](OrIOp) { return CombiningKind::OR; })
      .Case([](XOrIOp) { return CombiningKind::XOR; })
      .Case([](MinSIOp) { return CombiningKind::MINSI; })
      .Case([](MinUIOp) { return CombiningKind::MINUI; })
      .Case([](MaxSIOp) { return CombiningKind::MAXSI; })
      .Case([](MaxUIOp) { return CombiningKind::MAXUI; })
      .Case([](MinimumFOp) { return CombiningKind::MINIMUMF; })
      .Case([](MaximumFOp) { return CombiningKind::MAXIMUMF; })
      .Default(std::nullopt);
}

namespace {
/// One field's values in a combiner.
struct FieldJoin {
  FieldJoin(Block &combiner, unsigned field)
      : lhs(combiner.getArgument(field)),
        rhs(combiner.getArgument(combiner.getNumArguments() / 2 + field)),
        yielded(&combiner.getTerminator()->getOpOperand(field)) {}

  Value lhs, rhs;
  OpOperand *yielded;
};
} // namespace

/// The one op that joins a field, if nothing else there uses the field.
static Operation *matchSoleJoin(FieldJoin join) {
  Operation *op = join.yielded->get().getDefiningOp();
  auto isOnlyUser = [&](Value side) {
    return side.hasOneUse() && *side.user_begin() == op;
  };
  return op && op->hasOneUse() && isOnlyUser(join.lhs) && isOnlyUser(join.rhs)
             ? op
             : nullptr;
}

static bool isSmallInteger(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<CastOp, arith::ExtSIOp, arith::ExtUIOp>(op))
    return false;
  Type from = op->getOperand(0).getType();
  return from.isInteger() && getBitWidth(from) <= 16;
}

static bool isIndex(Value value) {
  return isa_and_present<IndexOp>(value.getDefiningOp());
}

template <typename Number>
static bool isOrMinusOne(Value value, bool needsSelect = false) {
  auto isNumber = [](Value v) { return v.getDefiningOp<Number>(); };
  auto isMinusOne = [](Value v) {
    APInt constant;
    return matchPattern(v, m_ConstantInt(&constant)) && constant.isAllOnes();
  };
  auto select = value.getDefiningOp<arith::SelectOp>();
  if (!select)
    return !needsSelect && isNumber(value);
  Value ifTrue = select.getTrueValue(), ifFalse = select.getFalseValue();
  return (isNumber(ifTrue) && isMinusOne(ifFalse)) ||
         (isMinusOne(ifTrue) && isNumber(ifFalse));
}

/// Whether the combiner yields one of the field's two values, and does nothing
/// with them but compare them with each other.
static bool isOnlyPickedAndCompared(FieldJoin join) {
  using namespace arith;
  DenseSet<Value> copies = {join.lhs, join.rhs};
  auto isCopy = [&](Value value) { return copies.contains(value); };
  Operation *yield = join.yielded->getOwner();
  for (Operation &op : yield->getBlock()->without_terminator()) {
    if (llvm::none_of(op.getOperands(), isCopy))
      continue;
    bool picks = isa<SelectOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>(op);
    if ((!picks && !isa<CmpIOp, CmpFOp, math::IsNaNOp>(op)) ||
        !llvm::all_of(op.getOperands().take_back(2), isCopy))
      return false;
    if (picks)
      copies.insert(op.getResult(0));
  }
  return isCopy(join.yielded->get()) &&
         llvm::count_if(yield->getOperands(), isCopy) == 1;
}

/// Whether a merged field goes only into another join, as with `init`.
static bool isJoinedAgain(Value merged) {
  return llvm::all_of(merged.getUsers(), getExactKind);
}

static Encoding chooseEncoding(const Field &field, Value element,
                               FieldJoin join, bool wantsOrderedBits) {
  if (field.anyOrder == CombiningKind::ADD && field.type.isInteger(64) &&
      isSmallInteger(element))
    return Encoding::SmallSum;
  if (isOrMinusOne<IndexOp>(element) && isOnlyPickedAndCompared(join))
    return Encoding::Position;
  if (field.anyOrder == CombiningKind::MINUI) {
    if (isOrMinusOne<MemberOp>(element, /*needsSelect=*/true))
      return Encoding::Member;
    if (isOrMinusOne<MemberStartOp>(element, /*needsSelect=*/true))
      return Encoding::MemberStart;
  }
  if (field.anyOrder && field.type.isFloat() &&
      (wantsOrderedBits || field.type.isF64()))
    return Encoding::OrderedBits;
  if (field.anyOrder && isFloat8(field.type))
    return Encoding::Widened;
  return Encoding::Plain;
}

/// Whether any layout gives values to a vector unit.
static bool hasVectors(ScheduleAttr schedule) {
  auto hasSlots = [](ArrayRef<Role> layout) {
    return llvm::is_contained(layout, Role::Vector);
  };
  auto tierHasSlots = [&](LayoutAttr tier) {
    return hasSlots(tier.getRoles());
  };
  return schedule &&
         (hasSlots(schedule.getStep()) || hasSlots(schedule.getEdge()) ||
          llvm::any_of(schedule.getTiers(), tierHasSlots) ||
          (hasSlots(schedule.getRows()) &&
           !llvm::is_contained(schedule.getRows(), Role::Lane)));
}

StateFields::StateFields(SweepOp sweep) {
  ArrayRef<Type> types = sweep.getStateTypes();
  if (types.empty())
    return;
  Block &combiner = sweep.getCombiner().front();
  ValueRange elements =
      sweep.getElement().front().getTerminator()->getOperands().take_back(
          types.size());
  bool usesVectors = hasVectors(sweep.getScheduleAttr());

  Operation *merge = *sweep.getPartial().user_begin();
  for (auto [i, type] : llvm::enumerate(types)) {
    FieldJoin join(combiner, i);
    Field &field = fields.emplace_back();
    field.type = type;
    if (Operation *op = matchSoleJoin(join)) {
      field.anyOrder = getExactKind(op);
      field.isFloatSum = isa<arith::AddFOp>(op);
    }
    // Vector units have no minimum that treats NaN and -0 as ours does, and no
    // machine's keeps the bits of a lone NaN when it meets the identity.
    field.encoding =
        chooseEncoding(field, elements[i], join,
                       usesVectors || !isJoinedAgain(merge->getResult(i)));
    field.isIndex = field.encoding == Encoding::Position && !field.anyOrder &&
                    isIndex(elements[i]);
  }
  findFlagsOfPositions(elements);
  findFieldsOfSize(sweep, elements);
  if (fields.size() == 2)
    for (unsigned value : {0, 1})
      if (fields[1 - value].isIndex &&
          isOnlyPickedAndCompared({combiner, value}))
        ranking = Ranking::find(combiner, value);
  layOut();
}

/// What tells a number from -1: a condition, and which way round.
static std::pair<Value, bool> getTest(Value element) {
  auto select = element.getDefiningOp<arith::SelectOp>();
  if (!select)
    return {};
  return {select.getCondition(),
          matchPattern(select.getTrueValue(), m_Constant())};
}

void StateFields::findFlagsOfPositions(ValueRange elements) {
  unsigned place = 0;
  for (auto [position, number] : llvm::zip(fields, elements)) {
    if (position.encoding == Encoding::Position &&
        position.anyOrder == CombiningKind::MINUI)
      for (auto [field, element] : llvm::zip(fields, elements))
        if (field.isFlag() && getTest(element) == getTest(number))
          field.flagOf = place;
    place += position.anyOrder ? 1 : 0;
  }
}

void StateFields::findFieldsOfSize(SweepOp sweep, ValueRange elements) {
  Block &combiner = sweep.getCombiner().front();
  for (auto [field, element] : llvm::zip(fields, elements))
    field.goesBySize =
        !field.anyOrder && isUniform(element, sweep.getElement());

  // What the elements reach, in the combiner.
  DenseSet<Value> reached;
  Values pending;
  auto reach = [&](size_t i) {
    FieldJoin join(combiner, i);
    fields[i].goesBySize = false;
    pending.append({join.lhs, join.rhs});
  };
  for (auto [i, field] : llvm::enumerate(fields))
    if (!field.goesBySize)
      reach(i);
  while (!pending.empty())
    if (Value value = pending.pop_back_val(); reached.insert(value).second)
      for (OpOperand &use : value.getUses()) {
        if (use.getOwner() == combiner.getTerminator())
          reach(use.getOperandNumber());
        else
          llvm::append_range(pending, use.getOwner()->getResults());
      }
}

void StateFields::layOut() {
  unsigned widest = 1;
  recordBytes = 0;
  for (Field &field : fields) {
    unsigned bytes = getByteWidth(field.type);
    field.offset = llvm::alignTo(recordBytes, bytes);
    recordBytes = field.offset + bytes;
    widest = std::max(widest, bytes);
  }
  recordBytes = llvm::alignTo(recordBytes, widest);
}

bool StateFields::isOrdered() const { return !getOrdered().empty(); }

SmallVector<Field> StateFields::getOrdered() const {
  return llvm::filter_to_vector(
      fields, [](const Field &field) { return !field.anyOrder; });
}

SmallVector<Field> StateFields::getUnordered() const {
  return llvm::filter_to_vector(
      fields, [](const Field &field) { return field.anyOrder.has_value(); });
}

/// The value that leaves any other as it is when joined by `kind`.
static Value getIdentity(CodeBuilder &b, CombiningKind kind, Type type) {
  unsigned width = getBitWidth(type);
  switch (kind) {
  case CombiningKind::MUL:
    return b.integer(type, 1);
  case CombiningKind::AND:
  case CombiningKind::MINUI:
    return b.integer(type, -1);
  case CombiningKind::MINSI:
    return b.integer(type, APInt::getSignedMaxValue(width));
  case CombiningKind::MAXSI:
    return b.integer(type, APInt::getSignedMinValue(width));
  case CombiningKind::MINIMUMF:
    return b.real(type, getGreatest(type));
  case CombiningKind::MAXIMUMF:
    return b.real(type, -getGreatest(type));
  default:
    return b.zero(type);
  }
}

Values StateFields::getUnorderedIdentities(CodeBuilder &b,
                                           unsigned slots) const {
  return llvm::map_to_vector(getUnordered(), [&](const Field &field) {
    return getIdentity(b, *field.anyOrder, withSlots(field.type, slots));
  });
}

Values StateFields::joinUnordered(CodeBuilder &b, ValueRange lhs,
                                  ValueRange rhs) const {
  Values joined;
  for (auto [field, left, right] : llvm::zip_equal(getUnordered(), lhs, rhs))
    joined.push_back(field.join(b, left, right));
  return joined;
}

StateFields StateFields::forMerging() const {
  StateFields plain = *this;
  plain.ranking.reset();
  for (Field &field : plain.fields) {
    if (field.encoding != Encoding::OrderedBits)
      field.encoding = Encoding::Plain;
    field.isIndex = false;
    field.flagOf.reset();
  }
  return plain;
}

StateFields StateFields::withExtremesEncoded() const {
  StateFields encoded = *this;
  for (Field &field : encoded.fields)
    if (field.encoding == Encoding::OrderedBits ||
        field.encoding == Encoding::Widened)
      field = {.type = field.getEncodedType(),
               .anyOrder = field.getEncodedKind()};
  return encoded;
}

StateFields StateFields::withPresence() const {
  StateFields longer = *this;
  longer.fields.emplace_back().type =
      IntegerType::get(fields.front().type.getContext(), 1);
  longer.hasPresence = true;
  longer.layOut();
  return longer;
}

bool Field::isFlag() const {
  return encoding == Encoding::Member || encoding == Encoding::MemberStart;
}

bool Field::isNumberOrMinusOne() const {
  return encoding == Encoding::Position || isFlag();
}

Type Field::getEncodedType() const {
  if (encoding == Encoding::Plain)
    return type;
  if (encoding == Encoding::OrderedBits)
    return getBitsType(type);
  if (encoding == Encoding::Widened)
    return Float32Type::get(type.getContext());
  return IntegerType::get(type.getContext(), isFlag() ? 1 : 32);
}

CombiningKind Field::getEncodedKind() const {
  if (isFlag())
    return CombiningKind::OR;
  if (encoding != Encoding::OrderedBits)
    return *anyOrder;
  return anyOrder == CombiningKind::MAXIMUMF ? CombiningKind::MAXSI
                                             : CombiningKind::MINSI;
}

Value Field::getEncodedIdentity(CodeBuilder &b, unsigned slots) const {
  Type encoded = withSlots(getEncodedType(), slots);
  // Any lower offset would decode to the number of an earlier element.
  if (encoding == Encoding::Position && anyOrder == CombiningKind::MAXSI)
    return b.integer(encoded, -1);
  if (encoding == Encoding::Widened)
    return encode(b, getIdentity(b, *anyOrder, withSlots(type, slots)));
  return getIdentity(b, getEncodedKind(), encoded);
}

Value Field::encode(CodeBuilder &b, Value value) const {
  if (encoding == Encoding::Plain)
    return value;
  if (encoding == Encoding::OrderedBits)
    return toOrderedBits(b, value, anyOrder == CombiningKind::MAXIMUMF);
  if (encoding == Encoding::Widened)
    return CastOp::create(b, withElement(value.getType(), getEncodedType()),
                          value);
  return b.resize(value, getEncodedType());
}

Value Field::decode(CodeBuilder &b, Value value, Value base) const {
  unsigned slots = getSlots(value.getType());
  if (encoding == Encoding::Plain)
    return value;
  if (encoding == Encoding::OrderedBits)
    return fromOrderedBits(b, value, withSlots(type, slots),
                           anyOrder == CombiningKind::MAXIMUMF);
  if (encoding == Encoding::Widened)
    return CastOp::create(b, withSlots(type, slots), value);
  if (isFlag())
    return b.select(value, b.broadcast(base, slots), -1);
  Value wide = b.resize(value, type, /*isSigned=*/true);
  if (encoding == Encoding::SmallSum)
    return wide;
  Value position = b.add(b.broadcast(base, slots), wide);
  return isIndex ? position : b.select(b.notEqual(value, -1), position, -1);
}

Value Field::join(CodeBuilder &b, Value lhs, Value rhs) const {
  if (encoding != Encoding::OrderedBits)
    return vector::makeArithReduction(b, b.getLoc(), *anyOrder, lhs, rhs);
  Value left = encode(b, lhs), right = encode(b, rhs);
  return decode(
      b,
      vector::makeArithReduction(b, b.getLoc(), getEncodedKind(), left, right),
      {});
}
