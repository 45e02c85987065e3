#include "runtime/bind/Overlap.h"

#include "runtime/PerThread.h"
#include "runtime/bind/SharedBytes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace tally::binding {

/// Whether two views give the same address for each element in row-major order.
static bool haveSameElements(const View &a, const View &b) {
  if (a.data != b.data || bytesOf(a.dtype) != bytesOf(b.dtype))
    return false;
  if (a.shape == b.shape && a.strides == b.strides)
    return true;
  using Axis = std::pair<uint64_t, int64_t>;
  auto &[ours, theirs] = perThread<std::array<std::vector<Axis>, 2>>();
  auto collect = [](const View &view, std::vector<Axis> &axes) {
    axes.clear();
    forEachAxis(view, [&](size_t, uint64_t extent, int64_t stride) {
      if (extent != 1)
        axes.emplace_back(extent, stride);
    });
  };
  collect(a, ours);
  collect(b, theirs);
  return ours == theirs;
}

/// An argument that is written in place goes by the name of its result.
static Slot asResult(const Operands &operands, Slot slot) {
  for (unsigned operand = slot.operand; operand < operands.size(); ++operand)
    if (operands.isResult(operand) && operands[operand].owner == slot.operand)
      return {operand, slot.member};
  return slot;
}

[[noreturn]] static void refuse(const Operands &operands, Slot written,
                                Answer answer, const std::string &what) {
  operands.fail(asResult(operands, written),
                answer == Answer::Yes
                    ? "overlaps " + what
                    : "may overlap " + what +
                          ": the strides are too intricate to tell");
}

/// At least one of the two is written.
static void checkPair(const Operands &operands, const Region &a,
                      const Region &b) {
  auto rank = [&](const Region &region) {
    return std::tuple(operands.isWritten(region.slot.operand),
                      region.slot.operand, region.slot.member);
  };
  const Region &written = rank(a) > rank(b) ? a : b;
  const Region &other = rank(a) > rank(b) ? b : a;
  unsigned operand = other.slot.operand;
  bool mayBeSame =
      operand != operands.offsetsSlot().operand &&
      !operands.isWritten(operand) &&
      operands.isTensor(operand) == operands.isTensor(written.slot.operand) &&
      other.slot.member == written.slot.member;
  if (mayBeSame && haveSameElements(*written.view, *other.view))
    return;

  if (Answer answer = shareBytes(written, other); answer != Answer::No)
    refuse(operands, written.slot, answer,
           operands.describe(asResult(operands, other.slot)) +
               (mayBeSame && answer == Answer::Yes
                    ? ", but is not exactly the same elements"
                    : ""));
}

namespace {

/// Regions can overlap only if their intervals do.
struct Interval {
  uint64_t begin;
  uint64_t end;
  const Region *region;
};

/// Finds the pairs of regions to compare among many.
class Sweep {
public:
  void run(const Operands &checked) {
    operands = &checked;
    sortRegions(checked.regions);
    for (auto first = intervals.begin(); first != intervals.end();) {
      auto last = first + 1;
      for (uint64_t end = first->end;
           last != intervals.end() && last->begin < end; ++last)
        end = std::max(end, last->end);
      std::span<const Interval> cluster(first, last);
      if (cluster.size() > 1 && !compare(cluster, /*mayGiveUp=*/true))
        compare(fold(cluster), /*mayGiveUp=*/false);
      first = last;
    }
  }

private:
  /// A training loop passes much the same addresses at each step, so this
  /// starts from the order that the last call had.
  void sortRegions(std::span<const Region> regions) {
    if (order.size() != regions.size()) {
      order.resize(regions.size());
      std::iota(order.begin(), order.end(), 0);
    }
    intervals.resize(regions.size());
    std::ranges::transform(order, intervals.begin(), [&](size_t i) {
      return Interval{regions[i].begin, regions[i].end, &regions[i]};
    });
    if (std::ranges::is_sorted(intervals, {}, &Interval::begin))
      return;
    if (!sortIfNearlySorted(intervals))
      sort(intervals);
    std::ranges::transform(intervals, order.begin(), [&](const Interval &item) {
      return item.region - regions.data();
    });
  }

  static bool sortIfNearlySorted(std::span<Interval> items) {
    constexpr size_t movesForEach = 4;
    for (size_t next = 1, moves = 0; next < items.size(); ++next) {
      Interval item = items[next];
      size_t at = next;
      for (; at > 0 && items[at - 1].begin > item.begin; --at)
        items[at] = items[at - 1];
      items[at] = item;
      moves += next - at;
      if (moves > movesForEach * next)
        return false;
    }
    return true;
  }

  /// Addresses come in no order, and comparing them costs several times as much
  /// as all the rest of binding. So this is a radix sort.
  void sort(std::vector<Interval> &items) {
    if (std::ranges::is_sorted(items, {}, &Interval::begin))
      return;
    uint64_t differing = 0;
    for (const Interval &item : items)
      differing |= item.begin ^ items[0].begin;

    constexpr unsigned digitBits = 8;
    sorted.resize(items.size());
    while (differing != 0) {
      unsigned shift = std::countr_zero(differing);
      auto digitOf = [&](const Interval &item) {
        return static_cast<uint8_t>(item.begin >> shift);
      };
      std::array<size_t, 1 << digitBits> starts = {};
      for (const Interval &item : items)
        ++starts[digitOf(item)];
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(),
                          size_t{0});
      for (const Interval &item : items)
        sorted[starts[digitOf(item)]++] = item;
      items.swap(sorted);
      differing &= ~(uint64_t{UINT8_MAX} << shift);
    }
  }

  /// Checks the pairs of sorted intervals that meet. Returns false if it gives
  /// up, because each interval meets many.
  bool compare(std::span<const Interval> items, bool mayGiveUp) {
    read.clear();
    written.clear();
    constexpr size_t pairsForEach = 8;
    size_t pairs = 0, mostPairs = 0;
    for (const Interval &item : items) {
      auto compareWith = [&](std::vector<Interval> &open) {
        std::erase_if(open, [&](const Interval &earlier) {
          return earlier.end <= item.begin;
        });
        pairs += open.size();
        for (const Interval &earlier : open)
          if (earlier.region != item.region)
            checkPair(*operands, *earlier.region, *item.region);
      };
      bool isWritten = operands->isWritten(item.region->slot.operand);
      compareWith(written);
      if (isWritten)
        compareWith(read);
      (isWritten ? written : read).push_back(item);
      mostPairs += pairsForEach;
      if (mayGiveUp && pairs > mostPairs)
        return false;
    }
    return true;
  }

  /// The columns of a matrix all meet each other. Their addresses modulo the
  /// size of its rows do not.
  std::span<const Interval> fold(std::span<const Interval> cluster) {
    uint64_t period = 0;
    for (const Interval &item : cluster) {
      uint64_t widest = 0;
      forEachAxis(*item.region->view, [&](size_t, uint64_t n, int64_t stride) {
        widest = std::max(widest, n == 1 ? 0 : magnitude(stride));
      });
      if (!item.region->view->strides.empty())
        period = std::gcd(period, widest);
    }
    if (period == 0)
      return cluster;

    folded.clear();
    for (const Interval &item : cluster) {
      uint64_t begin = item.begin % period, width = item.end - item.begin;
      forEachAxis(*item.region->view, [&](size_t, uint64_t n, int64_t stride) {
        if (magnitude(stride) % period == 0)
          width -= magnitude(stride) * (n - 1);
      });
      folded.push_back({begin, begin + width, item.region});
      if (begin + width > period)
        folded.push_back({0, begin + width - period, item.region});
    }
    sort(folded);
    return folded;
  }

  const Operands *operands = nullptr;
  std::vector<size_t> order;
  std::vector<Interval> intervals, folded, sorted, read, written;
};

} // namespace

void checkOverlaps(const Operands &operands) {
  constexpr size_t fewWritten = 8;
  std::array<const Region *, fewWritten> written;
  size_t count = 0;
  for (const Region &region : operands.regions) {
    if (!operands.isWritten(region.slot.operand))
      continue;
    if (!region.isKnownDense && !region.view->strides.empty())
      if (Answer answer = overlapsItself(*region.view); answer != Answer::No)
        refuse(operands, region.slot, answer, "itself");
    if (count++ < fewWritten)
      written[count - 1] = &region;
  }

  if (count > fewWritten) {
    perThread<Sweep>().run(operands);
    return;
  }
  for (const Region *a : std::span(written.data(), count))
    for (const Region &b : operands.regions)
      if (a->begin < b.end && b.begin < a->end && a != &b)
        checkPair(operands, *a, b);
}

} // namespace tally::binding
