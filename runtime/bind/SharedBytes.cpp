#include "runtime/bind/SharedBytes.h"

#include "runtime/PerThread.h"

#include <algorithm>
#include <numeric>

namespace tally::binding {
namespace {

/// Any multiple of `step`, from none up to `most` of them.
struct Addend {
  uint64_t step = 0;
  uint64_t most = 0;

  uint64_t reach() const { return step * most; }
};

/// Asks whether addends can make a sum. All of them together fit in 64 bits.
class Equation {
public:
  void clear() {
    addends.clear();
    tries = 0;
  }
  void add(Addend addend) {
    if (addend.reach() != 0)
      addends.push_back(addend);
  }
  void addBytesOf(const View &view) {
    add({1, bytesOf(view.dtype) - 1});
    forEachAxis(view, [&](size_t, uint64_t extent, int64_t stride) {
      add({magnitude(stride), extent - 1});
    });
  }

  Answer solve(uint64_t sum) {
    merge();
    uint64_t reach = 0;
    for (const Addend &addend : addends)
      reach += addend.reach();
    return search(0, sum, reach);
  }

private:
  static constexpr uint64_t mostTries = 1 << 20;

  /// Joins addends whose sums leave no gaps, and sorts by falling steps.
  void merge() {
    std::ranges::sort(addends, {}, &Addend::step);
    size_t kept = 0;
    for (Addend next : addends) {
      auto end = addends.begin() + kept;
      auto finer = std::find_if(addends.begin(), end, [&](const Addend &fine) {
        return next.step % fine.step == 0 &&
               next.step / fine.step <= fine.most + 1;
      });
      if (finer == end)
        addends[kept++] = next;
      else
        finer->most += next.reach() / finer->step;
    }
    addends.resize(kept);
    std::ranges::reverse(addends);
  }

  /// The larger steps make only multiples of their greatest common divisor, and
  /// the smaller must reach the remainder.
  bool remaindersFit(size_t first, uint64_t sum, uint64_t reach) const {
    uint64_t divisor = 0;
    for (size_t i = first; i < addends.size(); ++i) {
      divisor = std::gcd(divisor, addends[i].step);
      reach -= addends[i].reach();
      if (sum % divisor > reach)
        return false;
    }
    return true;
  }

  /// `reach` is that of the addends from `first` on.
  Answer search(size_t first, uint64_t sum, uint64_t reach) {
    if (++tries > mostTries)
      return Answer::GaveUp;
    if (sum == 0)
      return Answer::Yes;
    if (sum > reach || !remaindersFit(first, sum, reach))
      return Answer::No;

    auto [step, most] = addends[first];
    reach -= step * most;
    uint64_t least = sum > reach ? (sum - reach - 1) / step + 1 : 0;
    for (uint64_t times = least; times <= std::min(most, sum / step); ++times)
      if (Answer answer = search(first + 1, sum - times * step, reach);
          answer != Answer::No)
        return answer;
    return Answer::No;
  }

  std::vector<Addend> addends;
  uint64_t tries = 0;
};

} // namespace

Answer shareBytes(const Region &a, const Region &b) {
  if (a.end <= b.begin || b.end <= a.begin)
    return Answer::No;
  // Count up from the first byte of one, and down from the last of the other.
  auto &equation = perThread<Equation>();
  equation.clear();
  equation.addBytesOf(*a.view);
  equation.addBytesOf(*b.view);
  return equation.solve(b.end - 1 - a.begin);
}

Answer overlapsItself(const View &view) {
  auto &axes = perThread<std::vector<Addend>>();
  axes.clear();
  forEachAxis(view, [&](size_t, uint64_t extent, int64_t stride) {
    if (extent != 1)
      axes.push_back({magnitude(stride), extent - 1});
  });
  std::ranges::sort(axes, {}, &Addend::step);

  // Two elements differ last along some axis. The higher one lies 1 to `most`
  // steps further on there, and the smaller axes and its bytes go either way.
  uint64_t lastByte = bytesOf(view.dtype) - 1, reach = lastByte;
  for (size_t last = 0; last < axes.size(); reach += axes[last++].reach()) {
    if (axes[last].step > reach)
      continue;
    auto &equation = perThread<Equation>();
    equation.clear();
    equation.add({1, 2 * lastByte});
    for (size_t i = 0; i < last; ++i)
      equation.add({axes[i].step, 2 * axes[i].most});
    equation.add({axes[last].step, axes[last].most - 1});
    if (Answer answer = equation.solve(reach - axes[last].step);
        answer != Answer::No)
      return answer;
  }
  return Answer::No;
}

} // namespace tally::binding
