#include "test/conformance/harness/RandomSchedule.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>

using namespace conformance;
using tally::RowKind;

static constexpr unsigned warpBits = 5;

namespace {

/// So many neighbouring bits with one role.
struct Span {
  const char *role;
  uint64_t bits;
};

/// In bits.
struct Group {
  uint64_t rowSlots = 0, rowLanes = 0, lanes = 0, workers = 0, teams = 0;
};

} // namespace

static std::string print(const std::vector<Span> &layout) {
  std::vector<std::string> runs;
  for (Span span : layout)
    if (span.bits != 0)
      runs.push_back(span.role + (" " + std::to_string(span.bits)));
  return "[" + llvm::join(runs, ", ") + "]";
}

/// Vector bits first, then the other roles: in turn, in long runs or bit by
/// bit. Some code is only for long runs of one role.
static std::string randomLayout(Random &random, uint64_t bits, uint64_t vector,
                                uint64_t lanes, uint64_t unroll) {
  vector = std::min(vector, bits - lanes);
  unroll = std::min(unroll, bits - lanes - vector);
  std::vector<Span> whole = {{"lane", lanes},
                             {"unroll", unroll},
                             {"loop", bits - vector - lanes - unroll}};
  std::vector<Span> layout;
  uint64_t longest = random.pick<uint64_t>({1, 4, bits});
  for (auto [role, left] : whole)
    for (; left != 0; left -= layout.back().bits)
      layout.push_back({role, std::min(left, longest)});
  if (!random.oneIn(4))
    random.shuffle(layout);
  layout.insert(layout.begin(), {"vector", vector});
  return print(layout);
}

static Group randomGroup(Random &random, const ScheduleNeeds &needs) {
  bool hasRows = needs.columns != 0, bundlesRows = hasRows && random.oneIn(2);
  // The rows must fill a vector.
  uint64_t mostSlots = std::bit_width(needs.columns / 2);
  if (!needs.isGpu)
    return {.rowSlots =
                bundlesRows ? std::min(random.between(1, 4), mostSlots) : 0};

  Group group = {.lanes = warpBits};
  uint64_t most = std::countr_zero(needs.mostWorkers);
  uint64_t warps =
      random.between(0, random.pick({std::min<uint64_t>(most, 2), most}));
  if (bundlesRows) {
    group.rowSlots = std::min(random.pick<uint64_t>({0, 0, 1, 2}), mostSlots);
    group.rowLanes = random.between(0, warpBits);
    group.lanes = random.between(0, warpBits + warps - group.rowLanes);
    group.teams = warpBits + warps - group.rowLanes - group.lanes;
  } else if (needs.kind != RowKind::Grid) {
    group.teams = warps;
  } else {
    group.teams = hasRows ? random.between(0, warps) : 0;
    group.workers = warps - group.teams;
  }
  return group;
}

/// Rising in size. The lanes of a tier must not join inside a loop, so it has
/// only one or the other.
static std::string randomTiers(Random &random, bool isGpu, uint64_t mostBits) {
  std::vector<std::string> tiers;
  for (uint64_t bits = random.between(1, 5);
       bits <= std::min<uint64_t>(mostBits, 7) && tiers.size() < 2;
       bits += random.between(1, 6)) {
    uint64_t lanes = std::min<uint64_t>(bits - random.between(0, 1), warpBits);
    tiers.push_back(isGpu && !random.oneIn(3)
                        ? randomLayout(random, bits, 0, lanes, bits)
                        : randomLayout(random, bits,
                                       isGpu ? 0 : random.between(0, 3), 0, 1));
  }
  return tiers.empty() ? "" : ", tiers = [" + llvm::join(tiers, ", ") + "]";
}

std::string conformance::randomSchedule(Random &random,
                                        const ScheduleNeeds &needs) {
  Group group = randomGroup(random, needs);
  uint64_t least = needs.isOrdered || random.oneIn(4)
                       ? 10
                       : std::max<uint64_t>(group.lanes, 1);
  uint64_t stepBits = least + random.pick({0, 0, 0, 1, 1, 2});
  if (least < 10)
    stepBits += random.between(0, 2);
  uint64_t edgeBits = random.between(least, stepBits);
  uint64_t vector = needs.isGpu || group.rowSlots != 0
                        ? 0
                        : random.between(0, random.pick({3, 4, 4, 6}));
  // Compile time grows with the elements that are in flight at once.
  uint64_t slots = vector + group.rowSlots;
  uint64_t mostUnrolled = slots > 4 ? 0 : slots > 2 ? 1 : random.pick({1, 3});

  std::string text = "#tally.schedule<step = ";
  text += randomLayout(random, stepBits, vector, group.lanes,
                       random.between(0, mostUnrolled));
  text += ", edge = ";
  uint64_t edgeVector = random.pick<uint64_t>({0, 0, vector, vector / 2});
  text += randomLayout(random, edgeBits, edgeVector, group.lanes,
                       random.between(0, std::min<uint64_t>(mostUnrolled, 2)));

  auto addPower = [&](const char *name, uint64_t bits) {
    if (bits != 0)
      text += name + std::to_string(1 << bits);
  };
  addPower(", workers = ", group.workers);
  addPower(", groups = ", random.between(0, random.pick({2, 4, 9})));
  addPower(", grain = ", random.oneIn(2) ? random.between(0, 13) : 0);
  addPower(", prefetch = ", random.oneIn(2) ? random.between(1, 13) : 0);
  if (group.rowSlots + group.rowLanes + group.teams != 0)
    text += ", rows = " + print({{"vector", group.rowSlots},
                                 {"lane", group.rowLanes},
                                 {"worker", group.teams}});
  if (needs.kind == RowKind::Segments && random.oneIn(2))
    text += randomTiers(random, needs.isGpu, stepBits);
  if (needs.kind != RowKind::Grid)
    addPower(", weight = ", random.between(0, 9));
  for (const char *flag : {", finite = true", ", relay = true"})
    if (random.oneIn(2))
      text += flag;
  addPower(", streams = ", random.oneIn(2) ? random.between(1, 3) : 0);
  addPower(", bypass = ", random.oneIn(2) ? random.between(1, 12) : 0);
  if (random.oneIn(2))
    text += ", screen = true";
  return text + ">";
}
