#include "compiler/targets/tile/Round.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir::tally;
using Kind = Binding::Kind;
using ::tally::leafSize;

/// Workers that shared fewer grains would mostly start and end.
static constexpr uint64_t minSharedGrains = 32;

Round::Round(const TiledKernel &kernel, PlanWriter &writer,
             std::vector<Slice> allSlices, const Home *home)
    : kernel(kernel), writer(writer), slices(std::move(allSlices)),
      sharedHome(home), elementsOfTile(kernel.machine.tiles) {
  auto lengths = llvm::map_to_vector(
      slices, [](const Slice &slice) { return sizeOf(slice.elements); });
  for (auto [position, tile, interval] : shareOut(kernel, lengths)) {
    const Slice &slice = slices[position];
    if (!sharedHome && position == homes.size())
      homes.push_back(writer.allocateHome(slice.row, lengths[position], tile));
    if (sizeOf(interval) == 0)
      continue;
    uint64_t first = slice.elements.begin;
    addInterval(parts.emplace_back(Part{position, tile}),
                {first + interval.begin, first + interval.end});
    elementsOfTile[tile] += sizeOf(interval);
  }
  if (!kernel.mapping.empty())
    (kernel.needsLeaves ? arrivals : parts) = layOut(kernel.mapping);
}

void Round::addInterval(Part &part, Interval interval) const {
  part.intervals.push_back(interval);
  part.starts.push_back(part.elements);
  part.elements += llvm::alignTo(sizeOf(interval), kernel.grain);
}

std::vector<Round::Part> Round::layOut(const TileMapping &mapping) const {
  std::vector<Part> laidOut;
  for (auto [tile, intervals] : llvm::enumerate(mapping)) {
    Part part{0, unsigned(tile)};
    for (Interval interval : intervals)
      if (sizeOf(interval) != 0)
        addInterval(part, interval);
    if (part.elements != 0)
      laidOut.push_back(std::move(part));
  }
  return laidOut;
}

TileMapping Round::getMapping() const {
  TileMapping mapping(parts.empty() ? 0 : parts.back().tile + 1);
  for (const Part &part : parts) {
    uint64_t start = slices[part.slice].start;
    std::vector<Interval> &held = mapping[part.tile];
    // A tile's rows are neighbours.
    if (!held.empty())
      held.back().end = start + part.intervals.back().end;
    else
      for (auto [begin, end] : part.intervals)
        held.push_back({start + begin, start + end});
  }
  return mapping;
}

const Home &Round::getHome(size_t slice) const {
  return sharedHome ? *sharedHome : homes[slice];
}

unsigned Round::getElementBytes(const Part &part, Binding row) const {
  size_t first = row.kind == Kind::Row ? 0 : kernel.signature.arguments.size();
  return kernel.elementBytes[slices[part.slice].mix][first + row.position];
}

Place Round::locate(Part &part, Binding row, size_t interval,
                    uint64_t element) {
  unsigned bytes = getElementBytes(part, row);
  auto *entry = llvm::find_if(
      part.offsets, [&](const auto &entry) { return entry.first == row; });
  if (entry == part.offsets.end())
    entry = &part.offsets.emplace_back(
        row, writer.allocate(part.tile, part.elements * bytes));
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
  for (Binding row : rows)
    for (Part &part : arrivals.empty() ? parts : arrivals) {
      unsigned bytes = getElementBytes(part, row);
      for (auto [i, interval] : llvm::enumerate(part.intervals)) {
        // A row that only gives the length has memory, which bounds a vertex's
        // work, but may have no address on the host.
        Place to = locate(part, row, i);
        if (!kernel.signature.arguments[row.position].isUnread)
          writer.copy(
              {{Place::Space::Argument, row.position, interval.begin * bytes},
               to,
               sizeOf(interval) * bytes,
               slices[part.slice].row});
      }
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
        writer.copy({locate(from, row, i, begin - interval.begin),
                     locate(to, row, 0, begin % share),
                     (end - begin) * getElementBytes(to, row)});
        begin = end;
      }
}

void Round::store(const TiledStage &stage) {
  for (auto [result, row] : stage.outputs)
    for (Part &part : parts) {
      unsigned bytes = getElementBytes(part, row);
      for (auto [i, interval] : llvm::enumerate(part.intervals))
        writer.copy({locate(part, row, i),
                     {Place::Space::Result, result, interval.begin * bytes},
                     sizeOf(interval) * bytes,
                     slices[part.slice].row});
    }
  writer.endSteps("store");
}

void Round::addVertex(unsigned codelet, const Part &part, uint64_t instructions,
                      const States &states, uint64_t first,
                      llvm::function_ref<FieldValue(Binding)> wire) {
  const Slice &slice = slices[part.slice];
  uint64_t memberStart = slice.isMember ? slice.start : 0;
  writer.addVertex(codelet, part.tile, getHome(part.slice),
                   vertexOverhead + instructions,
                   [&](Binding binding) -> FieldValue {
                     switch (binding.kind) {
                     case Kind::StatesOut:
                       return arrayField(states.offsets[binding.position]);
                     case Kind::First:
                       return {FieldValue::Kind::First, memberStart + first};
                     case Kind::Member:
                       return constantField(slice.row);
                     case Kind::MemberStart:
                       return constantField(memberStart);
                     default:
                       return wire(binding);
                     }
                   });
}

States Round::addSharedVertex(const TiledStage &stage, Part &part) {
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
  addVertex(stage.sweeps[slices[part.slice].mix].shared, part,
            busiest * stage.cost, states, interval.begin, [&](Binding binding) {
              switch (binding.kind) {
              case Kind::Count:
                return constantField(count);
              case Kind::GrainsPerWorker:
                return constantField(grains / workers);
              case Kind::FirstShortWorker:
                return constantField(grains % workers);
              case Kind::ExtraElements:
                return constantField(count % stage.grain);
              default:
                return arrayField(locate(part, binding, 0).offset);
              }
            });
  return states;
}

States Round::addSpanVertices(const TiledStage &stage, Part &part) {
  struct Load {
    uint64_t steps = 0;
    llvm::SmallVector<size_t, 1> intervals;
  };
  llvm::SmallVector<Load, 1> loads(
      std::min<size_t>(kernel.machine.workers, part.intervals.size()));
  for (auto [i, interval] : llvm::enumerate(part.intervals)) {
    Load &least = *std::ranges::min_element(loads, {}, &Load::steps);
    least.steps +=
        sizeOf(interval) / stage.grain + sizeOf(interval) % stage.grain;
    least.intervals.push_back(i);
  }

  States states = writer.allocateStates(stage, part.tile, loads.size());
  for (size_t vertex = 0; vertex < loads.size(); ++vertex) {
    const Load &load = loads[vertex];
    auto wire = [&](Binding binding) {
      if (binding.kind == Kind::Starts) {
        auto starts = llvm::map_to_vector(
            load.intervals, [&](size_t i) { return part.intervals[i].begin; });
        return arrayField(writer.sendConstants(
            part.tile, {reinterpret_cast<const uint8_t *>(starts.data()),
                        starts.size_in_bytes()}));
      }
      FieldValue spans{FieldValue::Kind::Spans};
      for (size_t i : load.intervals)
        spans.spans.push_back(
            {locate(part, binding, i).offset, sizeOf(part.intervals[i])});
      return spans;
    };
    addVertex(stage.sweeps[slices[part.slice].mix].alone, part,
              load.steps * stage.cost, states.slice(vertex, 1), /*first=*/0,
              wire);
  }
  return states;
}

States Round::addLeafVertices(const TiledStage &stage, Part &part) {
  Interval interval = part.intervals.front();
  uint64_t leaves = llvm::divideCeil(sizeOf(interval), leafSize);
  uint64_t run = llvm::divideCeil(leaves, kernel.machine.workers);
  States states = writer.allocateStates(stage, part.tile, leaves);
  for (uint64_t leaf = 0; leaf < leaves; leaf += run) {
    uint64_t first = leaf * leafSize;
    uint64_t count = std::min(run * leafSize, sizeOf(interval) - first);
    addVertex(stage.sweeps[slices[part.slice].mix].alone, part,
              llvm::divideCeil(count, stage.grain) * stage.cost,
              states.slice(leaf, llvm::divideCeil(count, leafSize)),
              interval.begin + first, [&](Binding binding) {
                return binding.kind == Kind::Count
                           ? constantField(count)
                           : arrayField(locate(part, binding, 0, first).offset);
              });
  }
  return states;
}

/// Where rows share a tile, workers that one of them does not need are free for
/// the others.
States Round::addVertices(const TiledStage &stage, Part &part) {
  if (stage.isOrdered)
    return kernel.hasManyRows ? addLeafVertices(stage, part)
                              : addSharedVertex(stage, part);
  uint64_t forOneWorker =
      std::max(elementsOfTile[part.tile] / kernel.machine.workers,
               minSharedGrains * stage.grain);
  bool isShort =
      kernel.hasManyRows && sizeOf(part.intervals.front()) <= forOneWorker;
  return isShort || part.intervals.size() > 1 ? addSpanVertices(stage, part)
                                              : addSharedVertex(stage, part);
}

std::vector<Partials> Round::sweep(const TiledStage &stage) {
  load(stage);
  std::vector<Partials> partials(slices.size());
  for (auto [slice, ofSlice] : llvm::enumerate(partials))
    ofSlice.home = &getHome(slice);
  for (Part &part : parts) {
    States states = addVertices(stage, part);
    if (!stage.state.empty())
      partials[part.slice].states.push_back(std::move(states));
  }
  writer.endSteps(arrivals.empty() ? "load" : "regroup into leaves", "sweep");
  store(stage);
  return partials;
}
