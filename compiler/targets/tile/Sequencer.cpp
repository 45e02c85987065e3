#include "compiler/targets/tile/Sequencer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace mlir::tally;
using llvm::ArrayRef;
using ::tally::PlanKind;

Sequencer::Sequencer(const TiledKernel &kernel, PlanWriter &writer,
                     PlanKind kind, const ::tally::TileRows &rows)
    : kernel(kernel), writer(writer), kind(kind), rows(rows) {
  for (uint64_t row = 0; row < rows.count; ++row)
    starts.push_back(llvm::SaturatingAdd(starts.back(), getLength(row)));
}

uint64_t Sequencer::getLength(uint64_t row) const {
  return rows.lengths[rows.lengths.size() == 1 ? 0 : row];
}

Slice Sequencer::getSlice(uint64_t row, Interval elements) const {
  return {row, elements, rows.mixes.empty() ? 0 : rows.mixes[row], starts[row],
          rows.areJoined};
}

std::vector<Slice> Sequencer::getSlices(Interval range) const {
  std::vector<Slice> slices;
  slices.reserve(sizeOf(range));
  for (uint64_t row = range.begin; row < range.end; ++row)
    slices.push_back(getSlice(row, {0, getLength(row)}));
  return slices;
}

Round Sequencer::beginRound(std::vector<Slice> slices, const Home *home,
                            const TiledStage *only) {
  Round round(kernel, writer, std::move(slices), home);
  bool isFirstPass = !only || only == &kernel.stages.front();
  if (isFirstPass && writer.plan.rounds++ == 0)
    writer.plan.mapping = round.getMapping();
  return round;
}

void Sequencer::runRows(Interval range) {
  Round round = beginRound(getSlices(range));
  for (auto [number, stage] : llvm::enumerate(kernel.stages)) {
    Merger merger(writer, stage);
    std::vector<Partials> partials = round.sweep(stage);
    merger.mergeTiles(partials);
    for (const Partials &row : partials)
      merger.keep(row, row.home->totals[number]);
    writer.endSteps("keep total");
  }
  conclude(round.getHomes());
}

void Sequencer::runRowInRounds(uint64_t row, uint64_t roundSize) {
  Home home = writer.allocateHome(row, getLength(row), firstTile);
  PlanWriter::Mark mark = writer.mark();
  for (auto [stage, total] : llvm::zip(kernel.stages, home.totals)) {
    writer.release(mark);
    sweepInRounds(stage, row, roundSize, home, total);
  }
  conclude(home);
}

void Sequencer::runList(const Home &home) {
  Round round = beginRound(getSlices({0, rows.count}), &home);
  for (auto [stage, total] : llvm::zip(kernel.stages, home.totals))
    sweepRound(round, stage, total);
  conclude(home);
}

void Sequencer::sweepMembers(const TiledStage &stage, Interval range,
                             const Home &home, const States &into) {
  Round round = beginRound(getSlices(range), &home, &stage);
  sweepRound(round, stage, into);
}

void Sequencer::sweepRound(Round &round, const TiledStage &stage,
                           const States &into) {
  Merger merger(writer, stage);
  std::vector<Partials> members = round.sweep(stage);
  merger.mergeTiles(members);
  merger.keep(merger.joinMembers(members), into);
  writer.endSteps("keep total");
}

/// Each round is a subtree, and a stack at home joins them as a binary
/// counter carries. Stops once it does not fit.
void Sequencer::sweepInRounds(const TiledStage &stage, uint64_t row,
                              uint64_t roundSize, const Home &home,
                              const States &into) {
  uint64_t length = getLength(row);
  uint64_t rounds = llvm::divideCeil(length, roundSize);
  States stack =
      writer.allocateStates(stage, home.tile, std::bit_width(rounds));
  PlanWriter::Mark mark = writer.mark();

  uint64_t depth = 0;
  for (uint64_t i = 0; i < rounds && writer.fits(); ++i) {
    writer.release(mark);
    Interval elements = {i * roundSize, std::min(length, (i + 1) * roundSize)};
    Round round = beginRound({getSlice(row, elements)}, &home, &stage);
    sweepRound(round, stage, stack.slice(depth++, 1));
    uint64_t subtrees = i + 1 == rounds ? 1 : std::popcount(i + 1);
    for (; depth > subtrees; --depth)
      mergeInto(home, stack.slice(depth - 2, 2), stack.slice(depth - 2, 1));
  }
  mergeInto(home, stack.slice(0, 1), into);
}

void Sequencer::mergeInto(const Home &home, const States &states,
                          const States &into) {
  Merger merger(writer, *states.stage);
  Partials row{&home, {}};
  if (states.count != 0 && !states.offsets.empty())
    row.states.push_back(states);
  merger.mergeAll(row);
  merger.keep(row, into);
  writer.endSteps("keep total");
}

void Sequencer::mergeRecords(uint64_t count) {
  const TiledStage &stage = kernel.stages.front();
  Home home = writer.allocateHome(0, 0, firstTile);
  States states = writer.allocateStates(stage, home.tile, count);
  writer.zero(states); // A flag's byte fills only part of its word.
  writer.endSteps("clear");
  for (uint64_t i = 0; i < count; ++i)
    for (auto [slot, offset] : llvm::zip(stage.state, states.offsets))
      writer.copy({{Place::Space::StatesIn, 0,
                    i * kernel.stateBytes + slot.recordOffset},
                   onTile(home.tile, offset + i * slot.slotBytes()),
                   slot.bytes});
  writer.endSteps("receive states");
  mergeInto(home, states, home.totals.front());
  conclude(home);
}

void Sequencer::conclude(ArrayRef<Home> homes) {
  if (kind == PlanKind::Subtree || kind == PlanKind::Merge)
    sendState(homes.front().totals.front());
  else if (kernel.finish)
    finish(*kernel.finish, homes);
}

void Sequencer::sendState(const States &total) {
  for (auto [slot, offset] : llvm::zip(total.stage->state, total.offsets))
    writer.copy({onTile(total.tile, offset),
                 {Place::Space::StateOut, 0, slot.recordOffset},
                 slot.bytes});
  writer.endSteps("send state");
}

void Sequencer::finish(unsigned codelet, ArrayRef<Home> homes) {
  std::vector<::tally::Copy> results;
  for (const Home &home : homes)
    writer.addVertex(
        codelet, home.tile, home, vertexOverhead, [&](Binding result) {
          unsigned bytes =
              bytesOf(kernel.signature.results[result.position].dtype);
          uint64_t offset = writer.allocate(home.tile, bytes);
          results.push_back({onTile(home.tile, offset),
                             {Place::Space::Result, result.position},
                             bytes,
                             home.row});
          return arrayField(offset);
        });
  writer.endSteps("load scalars", "finish");
  for (const ::tally::Copy &result : results)
    writer.copy(result);
  writer.endSteps("store results");
}
