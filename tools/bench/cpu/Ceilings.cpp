#include "tools/bench/cpu/Ceilings.h"

#include "llvm/Support/MathExtras.h"

// The loader picks the clone with the widest vectors that the host has.
#define WIDEST_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]

namespace tally::bench {
namespace {

using Line [[gnu::vector_size(64)]] = uint32_t;

/// A step of a loop touches this many cache lines.
constexpr size_t linesPerStep = 4;

constexpr size_t linesPerPage = 4096 / sizeof(Line);

enum class Order {
  Plain,
  /// The lines of a step lie one in each quarter of the part, which keeps more
  /// hardware prefetchers busy.
  Spread,
  /// The first tensor is prefetched a page ahead.
  Prefetched,
  /// Eight streams, four for each step in turn, prefetched a little ahead.
  SpreadAndPrefetched,
};

constexpr std::pair<Order, const char *> orders[] = {
    {Order::Plain, ""},
    {Order::Spread, " of four streams"},
    {Order::Prefetched, ", prefetched"},
    {Order::SpreadAndPrefetched, " of eight streams, prefetched"}};

/// One thread's part of the tensors, and the order in which it walks them.
struct Walk {
  Line *a;
  Line *b;
  Line *out;
  size_t steps;
  Order order;
  bool readsBoth;

  size_t line(size_t step, size_t k) const {
    if (order == Order::Spread)
      return k * steps + step;
    size_t pairs = steps / 2;
    if (order == Order::SpreadAndPrefetched && step / 2 < pairs) {
      size_t i = (step % 2 * linesPerStep + k) * pairs + step / 2;
      __builtin_prefetch(a + i + linesPerPage / 4);
      if (readsBoth)
        __builtin_prefetch(b + i + linesPerPage / 4);
      return i;
    }
    size_t i = step * linesPerStep + k;
    if (order == Order::Prefetched)
      __builtin_prefetch(a + i + linesPerPage);
    return i;
  }
};

struct Loop {
  const char *name;
  Traffic traffic;
  void (*run)(Walk);
};

} // namespace

WIDEST_VECTORS static void read(Walk walk) {
  Line folded = {};
  for (size_t step = 0; step < walk.steps; ++step)
    for (size_t k = 0; k < linesPerStep; ++k)
      folded ^= walk.a[walk.line(step, k)];
  [[maybe_unused]] volatile Line used = folded;
}

/// Flips a sign or a mantissa bit, so that finite floats stay finite.
WIDEST_VECTORS static void update(Walk walk) {
  for (size_t step = 0; step < walk.steps; ++step)
    for (size_t k = 0; k < linesPerStep; ++k)
      walk.a[walk.line(step, k)] ^= 0x80008000;
}

WIDEST_VECTORS static void combine(Walk walk) {
  for (size_t step = 0; step < walk.steps; ++step)
    for (size_t k = 0; k < linesPerStep; ++k) {
      size_t i = walk.line(step, k);
      walk.out[i] = walk.a[i] ^ walk.b[i];
    }
}

WIDEST_VECTORS static void combineNontemporal(Walk walk) {
  for (size_t step = 0; step < walk.steps; ++step)
    for (size_t k = 0; k < linesPerStep; ++k) {
      size_t i = walk.line(step, k);
      __builtin_nontemporal_store(walk.a[i] ^ walk.b[i], &walk.out[i]);
    }
}

static Contender makeCeiling(const Loop &loop, size_t totalSteps,
                             size_t stepsPerPart, Order order,
                             const char *orderName, Team &team) {
  size_t parts = llvm::divideCeil(totalSteps, stepsPerPart);
  auto launch = [=, &team](const Operands &operands) {
    team.forEach(parts, [&](size_t part) {
      size_t first = part * stepsPerPart;
      auto lines = [&](std::byte *tensor) {
        return reinterpret_cast<Line *>(tensor) + first * linesPerStep;
      };
      loop.run({lines(operands.a), lines(operands.b), lines(operands.out),
                std::min(stepsPerPart, totalSteps - first), order,
                loop.traffic == Traffic::TwoReadsOneWrite});
    });
  };
  return {std::string(loop.name) + ", " + std::to_string(parts) + " parts" +
              orderName,
          launch};
}

std::vector<Contender> cpuCeilings(const Work &work, Team &team) {
  const Loop loops[] = {
      {"read", Traffic::Read, read},
      {"update", Traffic::InPlace, update},
      {"plain stores", Traffic::TwoReadsOneWrite, combine},
      {"non-temporal stores", Traffic::TwoReadsOneWrite, combineNontemporal}};
  constexpr size_t stepBytes = linesPerStep * sizeof(Line);
  size_t steps = work.tensorBytes() / stepBytes;
  size_t evenShare = llvm::divideCeil(steps, team.size());
  size_t megabyte = (1 << 20) / stepBytes;

  std::vector<Contender> ceilings;
  for (const Loop &loop : loops)
    if (loop.traffic == work.traffic())
      for (size_t stepsPerPart : {evenShare, megabyte})
        for (auto [order, orderName] : orders)
          ceilings.push_back(
              makeCeiling(loop, steps, stepsPerPart, order, orderName, team));
  return ceilings;
}

} // namespace tally::bench
