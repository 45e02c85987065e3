#include "compiler/lowering/StepAccess.h"
#include "compiler/lowering/GroupShape.h"

using namespace mlir;
using namespace mlir::tally;

unsigned mlir::tally::getRun(ArrayRef<Role> layout) {
  auto isUnrolled = [](Role role) { return role == Role::Unroll; };
  return 1U << layout.take_while(isUnrolled).size();
}

StepAccess::StepAccess(CodeBuilder &b, const Source &source,
                       ArrayRef<Role> layout, Value start, Value remaining,
                       unsigned rowSlots)
    : remaining(remaining), b(b), source(source), layout(layout), start(start),
      slots(countOf(layout, Role::Vector)), rowSlots(rowSlots),
      hasLanes(llvm::is_contained(layout, Role::Lane)) {
  for (auto [bit, role] : llvm::enumerate(layout))
    if (role == Role::Unroll)
      for (size_t i = 0, size = offsets.size(); i < size; ++i)
        offsets.push_back(offsets[i] | 1U << bit);
}

bool StepAccess::guardsEachElement() const {
  return remaining && slots == 1 && source.isTier;
}

Value StepAccess::isPresent(Value offset, unsigned further) {
  unsigned count = getSlots(offset.getType());
  // A lane's tests then share a difference, and compare it with constants.
  if (hasLanes && guardsEachElement())
    return b.compare(arith::CmpIPredicate::sgt, b.sub(remaining, offset),
                     further);
  return b.less(b.add(offset, further), b.broadcast(remaining, count));
}

Value StepAccess::addSlotNumbers(Value offset, unsigned count) {
  if (count == 1)
    return offset;
  return b.add(b.broadcast(offset, count), b.slotNumbers(count));
}

bool StepAccess::repeatsLast() const {
  return hasLanes && !source.mayBeEmpty && source.granule == 1 &&
         source.outputs.empty();
}

/// Scalars that lie side by side travel together, unless the end of the row may
/// part them.
unsigned StepAccess::getRegistersPerAccess(const Array &array) const {
  unsigned together = std::min(getRun(layout), array.getWidestAccess());
  return remaining ? std::min(together, source.granule) : together;
}

Value StepAccess::getMask(Value offset) {
  return remaining && slots > 1 ? isPresent(addSlotNumbers(offset, slots))
                                : Value();
}

/// Null if the access is always made: loops do not pass the end.
Value StepAccess::getGuard(Value laneOffset, unsigned offset) {
  if (!remaining || (offset == 0 && !hasLanes && !source.mayBeEmpty))
    return {};
  return isPresent(laneOffset, offset);
}

void StepAccess::prefetch(Value laneOffset) {
  SweepOp sweep = source.sweep;
  ScheduleAttr schedule = sweep.getScheduleAttr();
  if (schedule.getPrefetch() == 0 || slots == 1)
    return;
  Arrays arrays = source.inputs;
  if (schedule.getBypass() == 0)
    arrays.append(source.outputs);
  Value base = b.add(start, widen(laneOffset));
  auto isContiguous = [](Role role) { return role != Role::Loop; };
  unsigned run = 1U << layout.take_while(isContiguous).size();
  for (unsigned offset : offsets)
    if (offset % run == 0)
      for (const Array &array : arrays)
        array.prefetch(b, b.add(base, offset), run, schedule.getPrefetch());
}

/// Loads `count` registers of one lane, if the row has them.
Value StepAccess::loadGuarded(const Array &whole, const Array &ofLane,
                              Value laneOffset, unsigned offset,
                              unsigned count) {
  auto loadAll = [&]() -> Values {
    return {ofLane.load(b, b.word(offset), slots * count,
                        getMask(b.add(laneOffset, offset)))};
  };
  Value guard = getGuard(laneOffset, offset);
  if (!guard)
    return loadAll()[0];
  if (repeatsLast())
    return whole.from(b, start).load(
        b, widen(b.min(b.add(laneOffset, offset), b.sub(remaining, 1))));
  Type type = withSlots(whole.getElement(), slots * rowSlots * count);
  return b.when(guard, b.zero(type), loadAll)[0];
}

Array StepAccess::getLanePart(const Array &whole, Value laneOffset) {
  Array array = whole.from(b, b.add(start, widen(laneOffset)));
  return guardsEachElement() ? array.anchored(b) : array;
}

Values StepAccess::load(const Array &whole, Value laneOffset) {
  bool byWords =
      source.mayLoadWords && !remaining && whole.suitsWords(getRun(layout));
  unsigned together = byWords ? getRun(layout) : getRegistersPerAccess(whole);
  Array array = getLanePart(whole, laneOffset);
  Values loaded;
  for (size_t i = 0; i < offsets.size(); i += together) {
    Value value =
        byWords ? array.loadByWords(b, b.word(offsets[i]), together)
                : loadGuarded(whole, array, laneOffset, offsets[i], together);
    if (together == 1)
      loaded.push_back(value);
    else
      llvm::append_range(loaded,
                         vector::ToElementsOp::create(b, value).getResults());
  }
  return loaded;
}

void StepAccess::storeGuarded(const Array &ofLane, Value laneOffset,
                              ValueRange values) {
  unsigned together = getRegistersPerAccess(ofLane);
  for (size_t i = 0; i < offsets.size(); i += together) {
    Value offset = b.add(laneOffset, offsets[i]), value = values[i];
    if (together > 1)
      value = vector::FromElementsOp::create(
          b, withSlots(value.getType(), together), values.slice(i, together));
    b.when(getGuard(laneOffset, offsets[i]), [&] {
      ofLane.store(b, b.word(offsets[i]), value, getMask(offset));
    });
  }
}

void StepAccess::store(const Array &whole, Value laneOffset,
                       ValueRange values) {
  Array array = getLanePart(whole, laneOffset);
  Value bypasses = remaining ? Value() : array.canBypassCache(b, slots);
  if (!bypasses)
    return storeGuarded(array, laneOffset, values);
  b.choose(
      bypasses,
      [&] {
        for (auto [offset, value] : llvm::zip_equal(offsets, values))
          array.storePastCache(b, b.word(offset), value);
        return Values();
      },
      [&] {
        storeGuarded(array, laneOffset, values);
        return Values();
      });
}
