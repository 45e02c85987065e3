#include "test/conformance/harness/Ranks.h"

#include <gtest/gtest.h>

using namespace conformance;
using namespace tally;

static void narrow(View &view, const Shape &shape, size_t axis, uint64_t begin,
                   uint64_t end) {
  size_t missing = shape.size() - view.shape.size();
  if (axis < missing || view.shape[axis - missing] != shape[axis])
    return; // It is broadcast.
  if (view.strides.empty()) {
    view.strides.assign(view.shape.size(), bytesOf(view.dtype));
    for (size_t i = view.shape.size(); i-- > 1;)
      view.strides[i - 1] = view.strides[i] * view.shape[i];
  }
  view.data = static_cast<std::byte *>(view.data) +
              static_cast<int64_t>(begin) * view.strides[axis - missing];
  view.shape[axis - missing] = end - begin;
}

/// The call with only the indices from `begin` up to `end` along one axis of
/// its tensors, which have this shape; or of one member of its lists.
static Call slice(const Signature &signature, Call call, const Shape &shape,
                  size_t axis, uint64_t begin, uint64_t end,
                  size_t member = 0) {
  auto narrowAll = [&](const std::vector<Parameter> &parameters,
                       std::vector<Operand> &operands) {
    for (size_t i = 0; i < operands.size(); ++i) {
      auto *list = std::get_if<List>(&operands[i]);
      View *view = list ? &(*list)[member] : std::get_if<View>(&operands[i]);
      if (view && parameters[i].isTensor)
        narrow(*view, shape, axis, begin, end);
    }
  };
  narrowAll(signature.arguments, call.arguments);
  narrowAll(signature.results, call.results);
  return call;
}

/// Where each of some ranks starts along an extent, and then the extent. Ranks
/// are often empty or tiny, or meet beside the edge of a leaf or a line.
static Array chooseBounds(Random &random, uint64_t extent, unsigned ranks) {
  Array bounds = {0, extent};
  while (bounds.size() <= ranks) {
    uint64_t any = random.between(0, extent);
    uint64_t near = random.pick(
        {any, any, any / 32 * 32, any / 1024 * 1024, random.pick(bounds)});
    bounds.push_back(std::min(extent, near + random.pick({0, 0, 0, 1, 31})));
  }
  std::ranges::sort(bounds);
  return bounds;
}

static size_t firstAxisOfRow(const Scene &scene) {
  size_t axis = 0;
  while (!scene.isAlongRow(axis))
    ++axis;
  return axis;
}

/// The elements of a row for each index along its first axis.
static uint64_t stepOf(const Scene &scene, const Shape &shape) {
  uint64_t step = 1;
  for (size_t axis = firstAxisOfRow(scene) + 1; axis < shape.size(); ++axis)
    step *= scene.isAlongRow(axis) ? shape[axis] : 1;
  return step;
}

namespace {

/// The ranks' calls share the scene's memory, where a scalar result may lie on
/// an argument. So only one rank writes those there, and it finishes last.
class Ranks {
public:
  Ranks(const Subject &subject, Stream &stream, const Scene &scene,
        Random &random)
      : count(random.between(1, 5)), staged(stream, scene), subject(subject),
        stream(stream), scene(scene), writer(random.between(0, count - 1)) {}

  Call callOf(unsigned rank) {
    Call call = staged.call;
    Shape rows = scene.shapeOfRows(/*keepDims=*/false);
    for (size_t i = 0; i < call.results.size() && rank != writer; ++i)
      if (const Parameter &result = scene.signature.results[i];
          !result.isTensor)
        call.results[i] =
            View{.data = spare
                             .emplace_back(stream.device().allocate(
                                 8 * countOf(rows) + 8))
                             .get(),
                 .dtype = result.dtype,
                 .shape = rows};
    return call;
  }

  void finishAndCompare(auto &calls) {
    for (unsigned i = 1; i <= count; ++i)
      calls[(writer + i) % count].finish();
    staged.expectConforms(subject);
  }

  const unsigned count;

private:
  StagedScene staged;
  const Subject &subject;
  Stream &stream;
  const Scene &scene;
  unsigned writer;
  std::vector<Buffer> spare;
};

} // namespace

static void exchangePartials(std::vector<CutCall> &ranks, Random &random) {
  std::vector<Partial> partials;
  partials.reserve(ranks.size());
  for (CutCall &rank : ranks)
    partials.push_back(rank.reduce());
  for (CutCall &rank : ranks) {
    std::vector<Partial> mine = partials;
    for (size_t i = 0; i < mine.size(); ++i)
      std::swap(mine[i], mine[random.between(0, i)]);
    while (mine.size() > 1 && random.oneIn(2)) {
      size_t first = random.between(0, mine.size() - 2);
      mine[first] = rank.merge(std::span(mine).subspan(first));
      mine.resize(first + 1);
    }
    rank.advance(mine);
  }
}

void conformance::expectConformsWhenCut(const Subject &subject, Stream &stream,
                                        const Scene &scene, Random &random) {
  if (testing::Test::HasFailure())
    return;
  subject.stopIfRefused(stream);
  Ranks ranks(subject, stream, scene, random);
  size_t axis = firstAxisOfRow(scene);
  Arrays bounds;
  for (const Shape &shape : scene.shapes)
    bounds.push_back(chooseBounds(random, shape[axis], ranks.count));
  SCOPED_TRACE(scene.describe() + "\n  cut at " +
               testing::PrintToString(bounds));

  std::vector<CutCall> calls;
  for (unsigned rank = 0; rank < ranks.count; ++rank) {
    Call call = ranks.callOf(rank);
    std::vector<Cut> cuts;
    for (size_t member = 0; member < bounds.size(); ++member) {
      const Shape &shape = scene.shapes[member];
      // The ranks take each member's ranges in another order.
      size_t part = (rank + member) % ranks.count;
      uint64_t begin = bounds[member][part], step = stepOf(scene, shape);
      call = slice(scene.signature, std::move(call), shape, axis, begin,
                   bounds[member][part + 1], member);
      cuts.push_back({begin * step, shape[axis] * step});
    }
    calls.emplace_back(subject.kernel(), stream, std::move(call), cuts);
  }
  while (calls.front().roundsLeft() != 0)
    exchangePartials(calls, random);
  ranks.finishAndCompare(calls);
}

void conformance::exchangeRecords(Stream &stream,
                                  std::vector<ShardedCall> &ranks) {
  while (ranks.front().roundsLeft() != 0) {
    size_t bytes = ranks.front().recordBytes();
    Buffer records = stream.device().allocate(ranks.size() * bytes);
    for (size_t rank = 0; rank < ranks.size(); ++rank)
      ranks[rank].reduce(records.get() + rank * bytes);
    for (ShardedCall &rank : ranks)
      rank.advance(records.get(), ranks.size());
    stream.synchronize();
  }
}

static Call takeMembers(Call call, size_t begin, size_t end) {
  for (std::vector<Operand> *operands : {&call.arguments, &call.results})
    for (Operand &operand : *operands)
      if (auto *list = std::get_if<List>(&operand))
        *list = List(list->begin() + begin, list->begin() + end);
  return call;
}

void conformance::expectConformsWhenSharded(const Subject &subject,
                                            Stream &stream, const Scene &scene,
                                            Random &random) {
  if (testing::Test::HasFailure())
    return;
  subject.stopIfRefused(stream);
  Ranks ranks(subject, stream, scene, random);
  size_t axis = firstAxisOfRow(scene);
  // The first element of each member, or of each index along the axis.
  Array starts = {0};
  for (const Shape &shape : scene.shapes)
    for (size_t i = 0; i < (scene.hasLists ? 1 : shape[axis]); ++i)
      starts.push_back(starts.back() + (scene.hasLists ? countOf(shape)
                                                       : stepOf(scene, shape)));
  Array bounds = chooseBounds(random, starts.size() - 1, ranks.count);
  SCOPED_TRACE(scene.describe() + "\n  cut at " +
               testing::PrintToString(bounds));

  std::vector<ShardedCall> calls;
  for (unsigned rank = 0; rank < ranks.count; ++rank) {
    uint64_t begin = bounds[rank], end = bounds[rank + 1];
    Call call = ranks.callOf(rank);
    calls.emplace_back(
        subject.kernel(), stream,
        scene.hasLists
            ? takeMembers(call, begin, end)
            : slice(scene.signature, call, scene.shapes[0], axis, begin, end),
        Shard{starts[begin], starts.back(), scene.hasLists ? begin : 0});
  }
  exchangeRecords(stream, calls);
  ranks.finishAndCompare(calls);
}
