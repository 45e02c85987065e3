#include "test/conformance/random/Shrink.h"
#include "tally/Error.h"
#include "test/conformance/harness/RowMap.h"
#include "test/conformance/ir/SmallerKernels.h"

#include <regex>

using namespace conformance;
using namespace tally;

using Cases = std::vector<Case>;

/// These bound the time that a report takes. A case may cost a compile.
static constexpr unsigned mostCases = 600, mostScenes = 400;

static Cases withSmallerKernels(const Case &given) {
  Cases cases;
  for (std::string &text : smallerKernels(given.text))
    cases.emplace_back(given).text = std::move(text);
  return cases;
}

static Cases withPlainerRuns(const Case &given) {
  Cases cases;
  if (given.mappedTiles != 0)
    cases.emplace_back(given).mappedTiles = 0;
  if (given.schedule.empty())
    return cases;
  cases.emplace_back(given).schedule.clear();
  const std::string &text = given.schedule;
  std::regex setting(R"(, \w+ = \w+)");
  for (std::sregex_iterator at(text.begin(), text.end(), setting), end;
       at != end; ++at)
    cases.emplace_back(given).schedule.erase(at->position(), at->length());
  return cases;
}

/// Rising, and with more of them near `size`.
static Array smallerSizes(uint64_t size) {
  Array sizes;
  for (uint64_t small = 1; small < size / 2; small = 4 * small - 1)
    sizes.push_back(small);
  for (uint64_t less = size / 2; less != 0; less /= 2)
    sizes.push_back(size - less);
  return sizes;
}

/// Visits runs of `count` things, from the longest.
static void forEachRun(size_t count,
                       const std::function<void(size_t, size_t)> &visit) {
  for (size_t size = count / 2; size != 0 && size >= count / 8; size /= 2)
    for (size_t first = 0; first < count; first += size)
      visit(first, std::min(first + size, count));
}

static Cases withFewerElements(const Case &given) {
  Cases cases;
  const RandomCall &call = given.calls.front();
  auto add = [&]() -> RandomCall & {
    return cases.emplace_back(given).calls.front();
  };
  forEachRun(call.shapes.size(), [&](size_t first, size_t end) {
    std::vector<Shape> &shapes = add().shapes;
    shapes.erase(shapes.begin() + first, shapes.begin() + end);
  });
  const auto *cuts = std::get_if<Cuts>(&call.rows);
  if (cuts)
    forEachRun(cuts->offsets.size(), [&](size_t first, size_t end) {
      Array &offsets = std::get<Cuts>(add().rows).offsets;
      offsets.erase(offsets.begin() + first, offsets.begin() + end);
    });
  for (size_t i = 0; i < std::min<size_t>(call.shapes.size(), 8); ++i)
    for (size_t axis = 0; axis < call.shapes[i].size(); ++axis)
      for (uint64_t size : smallerSizes(call.shapes[i][axis])) {
        RandomCall &smaller = add();
        smaller.shapes[i][axis] = size;
        if (cuts)
          for (uint64_t &offset : std::get<Cuts>(smaller.rows).offsets)
            offset = std::min(offset, countOf(smaller.shapes[i]));
      }
  return cases;
}

static Cases withPlainerOperands(const Case &given) {
  Cases cases;
  const RandomCall &call = given.calls.front();
  auto add = [&]() -> RandomCall & {
    return cases.emplace_back(given).calls.front();
  };
  if (call.shapes.size() == 1 &&
      (call.hasLists || !std::holds_alternative<Whole>(call.rows) ||
       call.shapes.front().size() != 1))
    add() = {.shapes = {{countOf(call.shapes.front())}},
             .mix = call.mix,
             .dataSeed = call.dataSeed};
  if (!call.layouts.empty())
    add().layouts.clear();
  if (!call.storedTypes.empty())
    add().storedTypes.clear();
  if (call.style != Style())
    add().style = {};
  return cases;
}

namespace {

class Shrinker {
public:
  Shrinker(Failure failure, const Rig &rig)
      : failure(std::move(failure)), rig(rig) {}

  /// Gives whether any of the cases that `propose` makes still failed.
  bool shrinkBy(Cases (*propose)(const Case &));
  void zeroData();

  Failure failure;

private:
  bool tryCase(Case candidate);
  void zero(const Runner &runner, std::span<const Run> elements);

  const Rig &rig;
  unsigned cases = 0, scenes = 0;
};

} // namespace

bool Shrinker::tryCase(Case candidate) {
  ++cases;
  // Fewer elements show a fault less often, so they get more draws of data.
  RandomCall call = candidate.calls.front();
  uint64_t count = 1;
  for (const Shape &shape : call.shapes)
    count += countOf(shape);
  if (candidate.mappedTiles == 0)
    for (uint64_t draw = 0; draw < std::min<uint64_t>(4096 / count, 8); ++draw)
      candidate.calls.emplace_back(call).dataSeed += draw + 1;

  std::optional<Failure> found = findFailure(candidate, rig);
  if (!found || !found->fault.isLike(failure.fault))
    return false;
  failure = std::move(*found);
  return true;
}

bool Shrinker::shrinkBy(Cases (*propose)(const Case &)) {
  bool hasShrunk = false;
  Cases candidates = propose(failure.failing);
  for (size_t next = 0; next < candidates.size() && cases < mostCases;) {
    if (tryCase(candidates[next])) {
      candidates = propose(failure.failing);
      hasShrunk = true;
    } else {
      ++next;
    }
  }
  return hasShrunk;
}

void Shrinker::zero(const Runner &runner, std::span<const Run> elements) {
  if (elements.empty() || ++scenes > mostScenes)
    return;
  Scene scene = failure.scene;
  scene.image.write({elements.begin(), elements.end()}, Array(elements.size()));
  std::optional<Fault> fault = runner.run(scene);
  if (fault && fault->isLike(failure.fault)) {
    failure.scene = std::move(scene);
    failure.fault = std::move(*fault);
  } else if (elements.size() > 1) {
    zero(runner, elements.first(elements.size() / 2));
    zero(runner, elements.subspan(elements.size() / 2));
  }
}

void Shrinker::zeroData() {
  const Scene scene = failure.scene;
  RowMap map(scene);
  Runs elements;
  for (size_t operand = 0; operand < scene.signature.arguments.size();
       ++operand)
    for (size_t row = 0; row < map.size(); ++row)
      for (const Run &run : map.runsOf(operand, row))
        for (const int64_t &offset : run.offsets)
          elements.push_back({run.dtype, run.start, {&offset, 1}});
  zero(Runner(failure.failing, rig), elements);
}

/// After some faults a GPU fails every call, however small.
static bool stillWorks(Stream &stream) {
  try {
    stream.synchronize();
    return true;
  } catch (const Error &) {
    return false;
  }
}

Failure conformance::shrink(Failure failure, const Rig &rig) {
  if (!stillWorks(rig.stream))
    return failure;
  Shrinker shrinker(std::move(failure), rig);
  for (bool hasShrunk = true; hasShrunk;) {
    hasShrunk = false;
    for (auto propose : {withPlainerOperands, withPlainerRuns,
                         withSmallerKernels, withFewerElements})
      hasShrunk |= shrinker.shrinkBy(propose);
  }
  shrinker.zeroData();
  return std::move(shrinker.failure);
}
