#include "runtime/split/Joiner.h"

#include <algorithm>

namespace tally::split {

Joiner::Joiner(const CutShare &share)
    : share(share), layout(share.currentRound().reduce), scalars(share),
      slotBytes(share.rowsPerStrand() * layout.bytes()) {}

Joiner::Slot Joiner::add(size_t count) {
  Slot first = depths.size();
  depths.resize(first + count);
  states.resize(depths.size() * slotBytes);
  return first;
}

std::span<std::byte> Joiner::statesOf(Slot slot, size_t count) {
  return std::span(states).subspan(slot * slotBytes, count * slotBytes);
}

Joiner::Slot Joiner::join(size_t strand, Slot lower, Slot upper) {
  unsigned depth = std::max(depths[lower], depths[upper]);
  Slot result = depths.size();
  depths.push_back(depth + 1);
  if (depth == joinsByDepth.size())
    joinsByDepth.emplace_back();
  joinsByDepth[depth].push_back({strand, lower, upper, result});
  return result;
}

Joiner::Slot Joiner::build(size_t strand, Node node,
                           std::span<const Known> &known) {
  if (Known next = known.front(); next.node == node) {
    known = known.subspan(1);
    return next.slot;
  }
  Slot lower = build(strand, node.lower(), known);
  if (node.upper().first() >= share.cuts[strand].length)
    return lower;
  return join(strand, lower, build(strand, node.upper(), known));
}

std::vector<Joiner::Slot> Joiner::cover(size_t strand, Range range,
                                        std::vector<Known> known) {
  std::ranges::sort(known, {}, [](Known part) { return part.node.position; });
  std::span<const Known> rest = known;
  std::vector<Slot> slots;
  for (Node node : coverRange(range, share.cuts[strand].length))
    slots.push_back(build(strand, node, rest));
  return slots;
}

/// Each join is a row of two states.
void Joiner::launch(std::span<const Join> joins) {
  std::vector<LaunchRow> rows;
  for (const Join &join : joins)
    for (uint64_t row = 0; row < share.rowsPerStrand(); ++row)
      rows.push_back({share.isList ? join.strand : row});
  // One row would be another form of call, and so another compile.
  if (rows.size() == 1)
    rows.push_back(rows.front());

  size_t sideBytes = rows.size() * layout.bytes();
  Bytes sides(2 * sideBytes);
  for (size_t i = 0; i < joins.size(); ++i) {
    std::ranges::copy(statesOf(joins[i].lower), &sides[i * slotBytes]);
    std::ranges::copy(statesOf(joins[i].upper),
                      &sides[sideBytes + i * slotBytes]);
  }

  Stream &stream = share.stream;
  Temporaries temporaries(stream);
  std::byte *joined = temporaries.allocate(sideBytes);
  std::vector<Operand> pairs = layout.view(
      &stream.device(), temporaries.upload(sides), {rows.size(), 2},
      {static_cast<int64_t>(layout.bytes()), static_cast<int64_t>(sideBytes)});
  share.currentRound().join.launch(
      stream,
      {share.forJoin(scalars.spreadOver(rows, temporaries), std::move(pairs)),
       layout.view(&stream.device(), joined, {rows.size()}), Axes{{1}}});
  stream.download(sides.data(), joined, sideBytes);
  for (size_t i = 0; i < joins.size(); ++i)
    std::ranges::copy_n(&sides[i * slotBytes], slotBytes,
                        statesOf(joins[i].result).begin());
}

void Joiner::run() {
  states.resize(depths.size() * slotBytes);
  if (slotBytes != 0)
    for (const std::vector<Join> &joins : joinsByDepth)
      launch(joins);
  layout.clearPadding(states);
}

} // namespace tally::split
