#include "compiler/targets/tile/Round.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir::tally;
using Kind = Binding::Kind;
using ::tally::leafSize;

static FieldValue constant(uint64_t value) {
  return {FieldValue::Kind::Constant, value};
}

static FieldValue array(uint64_t offset) {
  return {FieldValue::Kind::Array, offset};
}

Round::Round(const TiledKernel &kernel, PlanWriter &writer, Interval range)
    : kernel(kernel), writer(writer) {
  bool needsLeaves = false;
  for (const TiledStage &stage : kernel.stages) {
    grain = std::max(grain, stage.grain);
    needsLeaves |= stage.isOrdered;
  }
  unsigned tiles = kernel.machine.tiles;
  if (needsLeaves) {
    parts = layOut(mapLeaves(range, tiles));
    arrivals = layOut(kernel.mapping);
  } else {
    parts = layOut(kernel.mapping.empty() ? mapGrains(range, grain, tiles)
                                          : kernel.mapping);
  }
}

std::vector<Round::Part> Round::layOut(const TileMapping &mapping) const {
  std::vector<Part> laidOut;
  for (auto [tile, intervals] : llvm::enumerate(mapping)) {
    Part part{unsigned(tile), {}, {}, 0, {}};
    for (Interval interval : intervals) {
      if (sizeOf(interval) == 0)
        continue;
      part.intervals.push_back(interval);
      part.starts.push_back(part.elements);
      part.elements += llvm::alignTo(sizeOf(interval), grain);
    }
    if (part.elements != 0)
      laidOut.push_back(std::move(part));
  }
  return laidOut;
}

TileMapping Round::getMapping() const {
  TileMapping mapping(parts.empty() ? 0 : parts.back().tile + 1);
  for (const Part &part : parts)
    mapping[part.tile] = part.intervals;
  return mapping;
}

unsigned Round::getElementBytes(Binding row) const {
  const ::tally::Signature &signature = kernel.signature;
  return bytesOf((row.kind == Kind::Row ? signature.arguments
                                        : signature.results)[row.position]
                     .dtype);
}

Place Round::locate(Part &part, Binding row, size_t interval,
                    uint64_t element) {
  unsigned bytes = getElementBytes(row);
  auto [entry, isNew] = part.offsets.try_emplace({row.kind, row.position});
  if (isNew)
    entry->second = writer.allocate(part.tile, part.elements * bytes);
  return onTile(part.tile,
                entry->second + (part.starts[interval] + element) * bytes);
}

void Round::load(const TiledStage &stage) {
  std::vector<Binding> rows;
  for (unsigned position : stage.inputs)
    if (!llvm::is_contained(loaded, position)) {
      loaded.push_back(position);
      rows.push_back({Kind::Row, position});
    }
  for (Binding row : rows) {
    unsigned bytes = getElementBytes(row);
    for (Part &part : arrivals.empty() ? parts : arrivals)
      for (auto [i, interval] : llvm::enumerate(part.intervals))
        writer.copy(
            {Place::Space::Argument, row.position, interval.begin * bytes},
            locate(part, row, i), sizeOf(interval) * bytes);
  }
  if (arrivals.empty())
    return;
  writer.endSteps("load as mapped");
  for (Binding row : rows)
    regroup(row);
}

/// Moves a row from a user's mapping into whole leaves, which the tree needs.
void Round::regroup(Binding row) {
  uint64_t share = sizeOf(parts.front().intervals.front());
  for (Part &from : arrivals)
    for (auto [i, interval] : llvm::enumerate(from.intervals))
      for (uint64_t begin = interval.begin; begin < interval.end;) {
        Part &to = parts[begin / share];
        uint64_t end = std::min(interval.end, to.intervals.front().end);
        Place source = locate(from, row, i, begin - interval.begin);
        writer.copy(source, locate(to, row, 0, begin % share),
                    (end - begin) * getElementBytes(row));
        begin = end;
      }
}

States Round::addContiguousVertex(const TiledStage &stage, Part &part) {
  Interval interval = part.intervals.front();
  uint64_t count = sizeOf(interval), grains = count / stage.grain;
  uint64_t leaves = llvm::divideCeil(count, leafSize);
  unsigned workers = kernel.machine.workers;
  States states = writer.allocateStates(stage, part.tile,
                                        stage.isOrdered     ? leaves
                                        : stage.sharesFlags ? 1
                                                            : workers);
  if (stage.sharesFlags)
    writer.zero(states);

  uint64_t busiest =
      stage.isOrdered ? std::min(grains + 1, llvm::divideCeil(leaves, workers) *
                                                 leafSize / stage.grain)
                      : llvm::divideCeil(grains, workers) + count % stage.grain;
  writer.addVertex(stage.single, part.tile,
                   vertexOverhead + busiest * stage.cost,
                   [&](Binding binding) -> FieldValue {
                     switch (binding.kind) {
                     case Kind::StatesOut:
                       return array(states.offsets[binding.position]);
                     case Kind::First:
                       return {FieldValue::Kind::First, interval.begin};
                     case Kind::Count:
                       return constant(count);
                     case Kind::GrainsPerWorker:
                       return constant(grains / workers);
                     case Kind::FirstShortWorker:
                       return constant(grains % workers);
                     case Kind::ExtraElements:
                       return constant(count % stage.grain);
                     default:
                       return array(locate(part, binding, 0).offset);
                     }
                   });
  return states;
}

States Round::addSpanVertices(const TiledStage &stage, Part &part) {
  struct Share {
    uint64_t steps = 0;
    std::vector<size_t> intervals;
  };
  std::vector<Share> shares(
      std::min<size_t>(kernel.machine.workers, part.intervals.size()));
  for (auto [i, interval] : llvm::enumerate(part.intervals)) {
    Share &least = *std::ranges::min_element(shares, {}, &Share::steps);
    least.steps +=
        sizeOf(interval) / stage.grain + sizeOf(interval) % stage.grain;
    least.intervals.push_back(i);
  }

  States states = writer.allocateStates(stage, part.tile, shares.size());
  for (size_t vertex = 0; vertex < shares.size(); ++vertex) {
    const Share &share = shares[vertex];
    auto wire = [&](Binding binding) -> FieldValue {
      if (binding.kind == Kind::StatesOut)
        return array(states.slice(vertex, 1).offsets[binding.position]);
      if (binding.kind == Kind::First)
        return {FieldValue::Kind::First, 0};
      if (binding.kind == Kind::Starts)
        return array(writer.sendConstants(
            part.tile, llvm::map_to_vector(share.intervals, [&](size_t i) {
              return part.intervals[i].begin;
            })));
      FieldValue spans{FieldValue::Kind::Spans};
      for (size_t i : share.intervals)
        spans.spans.push_back(
            {locate(part, binding, i).offset, sizeOf(part.intervals[i])});
      return spans;
    };
    writer.addVertex(stage.several, part.tile,
                     vertexOverhead + share.steps * stage.cost, wire);
  }
  return states;
}

std::vector<States> Round::sweep(const TiledStage &stage) {
  load(stage);
  std::vector<States> states;
  states.reserve(parts.size());
  for (Part &part : parts)
    states.push_back(part.intervals.size() == 1
                         ? addContiguousVertex(stage, part)
                         : addSpanVertices(stage, part));
  writer.endSteps(arrivals.empty() ? "load" : "regroup into leaves", "sweep");

  for (auto [result, row] : stage.outputs) {
    unsigned bytes = getElementBytes(row);
    for (Part &part : parts)
      for (auto [i, interval] : llvm::enumerate(part.intervals))
        writer.copy(locate(part, row, i),
                    {Place::Space::Result, result, interval.begin * bytes},
                    sizeOf(interval) * bytes);
  }
  writer.endSteps("store");
  return states;
}
