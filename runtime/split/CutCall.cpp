#include "runtime/split/PartialFormat.h"
#include "runtime/split/ReduceNodes.h"

#include <algorithm>
#include <bit>

namespace tally {

using namespace split;
using Slot = Joiner::Slot;

namespace {

/// A range of a strand, and nodes that cover it.
struct Stretch {
  Range range;
  std::vector<Joiner::Known> nodes;
  /// The partial that its last element came from.
  size_t source = 0;
};

/// For each strand.
using Stretches = std::vector<std::vector<Stretch>>;

} // namespace

static const CutShare &asCut(const Share &share) {
  return static_cast<const CutShare &>(share);
}

static std::string describe(const CutShare &share, size_t strand, Range range) {
  return "elements [" + std::to_string(range.begin) + ", " +
         std::to_string(range.end) + ")" + share.describe(strand);
}

/// Puts a strand's stretches in order, and makes one of those that meet.
static std::vector<Stretch> connect(const CutShare &share, size_t strand,
                                    std::vector<Stretch> stretches) {
  std::ranges::sort(stretches, {}, [](const Stretch &stretch) {
    return std::pair(stretch.range.begin, stretch.source);
  });
  std::vector<Stretch> connected;
  for (Stretch &next : stretches) {
    if (connected.empty() || connected.back().range.end < next.range.begin) {
      connected.push_back(std::move(next));
      continue;
    }
    Stretch &last = connected.back();
    if (next.range.begin < last.range.end)
      share.fail("partials " + std::to_string(last.source) + " and " +
                 std::to_string(next.source) + " overlap in " +
                 describe(share, strand,
                          {next.range.begin,
                           std::min(last.range.end, next.range.end)}));
    last.range.end = next.range.end;
    last.nodes.insert(last.nodes.end(), next.nodes.begin(), next.nodes.end());
    last.source = next.source;
  }
  return connected;
}

static Stretches load(Joiner &joiner, std::span<const Partial> partials) {
  const CutShare &share = joiner.share;
  Stretches strands(share.cuts.size());
  for (size_t number = 0; number < partials.size(); ++number) {
    PartialContents contents = decodePartial(share, partials[number], number);
    Slot first = joiner.add(0), next = first;
    for (size_t strand = 0; strand < strands.size(); ++strand)
      for (Range range : contents.ranges[strand]) {
        Stretch stretch{range, {}, number};
        for (Node node : coverRange(range, share.cuts[strand].length))
          stretch.nodes.push_back({node, next++});
        strands[strand].push_back(std::move(stretch));
      }
    joiner.add(next - first);
    std::ranges::copy(contents.states,
                      joiner.statesOf(first, next - first).begin());
  }
  for (size_t strand = 0; strand < strands.size(); ++strand)
    strands[strand] = connect(share, strand, std::move(strands[strand]));
  return strands;
}

/// Joins all that the tree allows, so equal ranges give equal partials.
static Partial store(Joiner &joiner, Stretches strands) {
  PartialContents contents;
  std::vector<Slot> slots;
  for (size_t strand = 0; strand < strands.size(); ++strand) {
    std::vector<Range> &ranges = contents.ranges.emplace_back();
    for (Stretch &stretch : strands[strand]) {
      ranges.push_back(stretch.range);
      std::ranges::copy(
          joiner.cover(strand, stretch.range, std::move(stretch.nodes)),
          std::back_inserter(slots));
    }
  }
  joiner.run();
  Bytes states(slots.size() * joiner.slotBytes);
  auto next = states.begin();
  for (Slot slot : slots)
    next = std::ranges::copy(joiner.statesOf(slot), next).out;
  contents.states = states;
  return encodePartial(joiner.share, contents);
}

/// The root of a strand. An empty one gets a state of zeros, which is absent.
static Slot joinStrand(Joiner &joiner, size_t strand,
                       std::vector<Stretch> stretches) {
  const CutShare &share = joiner.share;
  Range gap{0, share.cuts[strand].length};
  for (Stretch &stretch : stretches) {
    if (stretch.range.begin != gap.begin) {
      gap.end = stretch.range.begin;
      break;
    }
    gap.begin = stretch.range.end;
  }
  if (gap.begin != gap.end)
    share.fail("no partial covers " + describe(share, strand, gap));
  if (stretches.empty())
    return joiner.add(1);
  Stretch &whole = stretches.front();
  return joiner.cover(strand, whole.range, std::move(whole.nodes)).front();
}

/// The members of a whole list are joined as leaves are.
static Slot joinMembers(Joiner &joiner, std::span<const Slot> members) {
  if (members.size() <= 1)
    return members.empty() ? joiner.add(1) : members.front();
  size_t half = std::bit_floor(members.size() - 1);
  Slot lower = joinMembers(joiner, members.first(half));
  return joiner.join(0, lower, joinMembers(joiner, members.subspan(half)));
}

CutCall::CutCall(const Kernel &kernel, Stream &stream, Call call,
                 std::vector<Cut> cuts)
    : SplitCall(std::make_unique<CutShare>(kernel, stream, std::move(call),
                                           std::move(cuts))) {}

Partial CutCall::reduce() {
  Joiner joiner(asCut(getShare()));
  Stretches strands;
  for (std::vector<Joiner::Known> &nodes : reduceNodes(joiner)) {
    Range range = joiner.share.rangeOf(strands.size());
    strands.emplace_back();
    if (!nodes.empty())
      strands.back().push_back({range, std::move(nodes)});
  }
  return store(joiner, std::move(strands));
}

Partial CutCall::merge(std::span<const Partial> partials) {
  Joiner joiner(asCut(getShare()));
  return store(joiner, load(joiner, partials));
}

void CutCall::advance(std::span<const Partial> partials) {
  Share &share = getShare();
  Joiner joiner(asCut(share));
  std::vector<Slot> roots;
  for (std::vector<Stretch> &stretches : load(joiner, partials))
    roots.push_back(joinStrand(joiner, roots.size(), std::move(stretches)));
  if (!share.isEach())
    roots = {joinMembers(joiner, roots)};
  joiner.run();

  Bytes states;
  for (Slot root : roots)
    std::ranges::copy(joiner.statesOf(root), std::back_inserter(states));
  share.endRound(share.memory.upload(states));
}

} // namespace tally
