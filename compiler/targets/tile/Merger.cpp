#include "compiler/targets/tile/Merger.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::tally;
using llvm::ArrayRef;
using llvm::SmallVector;
using Kind = Binding::Kind;

static bool isUnmerged(const Partials &row) {
  return row.states.size() > 1 ||
         (!row.states.empty() && row.states.front().count > 1);
}

/// The leaves in the largest subtrees that no tile's border cuts.
static uint64_t getUncutLeaves(ArrayRef<States> tiles) {
  uint64_t counts = maxFanIn;
  for (const States &ofTile : tiles.drop_back())
    counts |= ofTile.count;
  return counts & -counts;
}

void Merger::mergeTiles(llvm::MutableArrayRef<Partials> rows) {
  for (Partials &row : rows) {
    if (!stage.isOrdered) {
      for (States &ofTile : row.states)
        ofTile = addMerge(*row.home, ofTile);
    } else if (row.states.size() > 1) {
      if (uint64_t leaves = getUncutLeaves(row.states); leaves > 1)
        mergeRuns(row, leaves);
    }
  }
  writer.endSteps("load scalars", "merge on each tile");
  mergeAll(rows);
}

void Merger::mergeAll(llvm::MutableArrayRef<Partials> rows) {
  while (llvm::any_of(rows, isUnmerged)) {
    for (Partials &row : llvm::make_filter_range(rows, isUnmerged))
      mergeRuns(row, maxFanIn);
    writer.endSteps("gather partials", "merge");
  }
}

Partials Merger::joinMembers(ArrayRef<Partials> members) {
  Partials list{members.front().home, {}};
  std::vector<uint64_t> places;
  for (auto [place, member] : llvm::enumerate(members))
    if (!member.states.empty()) {
      list.states.push_back(member.states.front());
      places.push_back(stage.isOrdered ? place : places.size());
    }

  while (list.states.size() > 1) {
    size_t joined = 0;
    for (size_t next = 0; next < places.size(); ++joined) {
      uint64_t subtree = places[next] / maxFanIn;
      SmallVector<unsigned> within;
      for (; next < places.size() && places[next] / maxFanIn == subtree; ++next)
        within.push_back(places[next] % maxFanIn);
      ArrayRef run(&list.states[next - within.size()], within.size());
      list.states[joined] = run.size() == 1 || within.back() < run.size()
                                ? addMerge(*list.home, run)
                                : addJoin(*list.home, run, within);
      places[joined] = subtree;
    }
    list.states.truncate(joined);
    places.resize(joined);
    writer.endSteps("gather members", "merge members");
  }
  return list;
}

void Merger::keep(const Partials &row, const States &into) {
  // The total of no elements is never used, but it is read.
  if (row.states.empty())
    writer.zero(into);
  else
    writer.copy(row.states.front(), into);
}

/// Joins each run of `fanIn` neighbouring states into one.
void Merger::mergeRuns(Partials &row, uint64_t fanIn) {
  SmallVector<States, 1> merged, run;
  uint64_t room = fanIn;
  for (const States &ofTile : row.states)
    for (uint64_t taken = 0; taken < ofTile.count;) {
      run.push_back(ofTile.slice(taken, std::min(room, ofTile.count - taken)));
      taken += run.back().count;
      room -= run.back().count;
      if (room == 0) {
        merged.push_back(addMerge(*row.home, std::exchange(run, {})));
        room = fanIn;
      }
    }
  if (!run.empty())
    merged.push_back(addMerge(*row.home, run));
  row.states = std::move(merged);
}

/// Brings a run to the tile where it starts.
States Merger::gather(ArrayRef<States> run) {
  if (run.size() == 1)
    return run.front();
  uint64_t count = 0;
  for (const States &part : run)
    count += part.count;
  States all = writer.allocateStates(stage, run.front().tile, count);
  uint64_t filled = 0;
  for (const States &part : run) {
    writer.copy(part, all.slice(filled, part.count));
    filled += part.count;
  }
  return all;
}

States Merger::addMerge(const Home &home, ArrayRef<States> run) {
  States in = gather(run);
  if (in.count == 1)
    return in;
  States out = writer.allocateStates(stage, in.tile, 1);
  writer.addVertex(
      stage.merge, in.tile, home, vertexOverhead + in.count * stage.cost,
      [&](Binding binding) {
        if (binding.kind == Kind::Count)
          return constantField(in.count);
        const States &states = binding.kind == Kind::StatesIn ? in : out;
        return arrayField(states.offsets[binding.position]);
      });
  return out;
}

/// The joins of the tree whose leaves at `places` are present, from the bottom.
/// Each is two positions in `places`, and the first stands for both from then.
static SmallVector<uint8_t> listJoins(ArrayRef<unsigned> places) {
  SmallVector<uint8_t> joins;
  for (unsigned size = 2; size <= maxFanIn; size *= 2)
    for (size_t first = 0, i = 1; i < places.size(); ++i) {
      // The highest bit in which neighbours differ is where their paths meet.
      unsigned difference = places[i - 1] ^ places[i];
      if (difference >= size)
        first = i;
      else if (difference >= size / 2)
        joins.append({uint8_t(first), uint8_t(i)});
    }
  return joins;
}

States Merger::addJoin(const Home &home, ArrayRef<States> run,
                       ArrayRef<unsigned> places) {
  States in = gather(run);
  writer.addVertex(
      stage.join, in.tile, home, vertexOverhead + in.count * stage.cost,
      [&](Binding binding) {
        if (binding.kind == Kind::Count)
          return constantField(in.count - 1);
        return arrayField(binding.kind == Kind::Joins
                              ? writer.sendConstants(in.tile, listJoins(places))
                              : in.offsets[binding.position]);
      });
  return in.slice(0, 1);
}
