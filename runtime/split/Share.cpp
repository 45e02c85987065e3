#include "runtime/split/Share.h"

#include "runtime/Call.h"
#include "runtime/VariantSource.h"
#include "tally/Partial.h"

#include <algorithm>
#include <utility>

namespace tally {

using namespace split;

/// `makeCall` gives a result that has no place a null address.
static void omitScalarsWithoutPlace(const Signature &signature, Call &call) {
  for (size_t i = 0; i < call.results.size() && i < signature.results.size();
       ++i)
    if (const auto *view = std::get_if<View>(&call.results[i]))
      if (!signature.results[i].isTensor && !view->data &&
          countOf(view->shape) == 1)
        call.results[i] = Omitted();
}

Share::Share(const Kernel &kernel, Stream &stream, Call passed)
    : kernel(kernel), parts(sourceOf(kernel).split()), stream(stream),
      memory(stream), call(std::move(passed)) {
  if (std::holds_alternative<Segments>(call.rows))
    fail("segments cannot be split over ranks");
  if (StreamImpl::of(stream).isCapturing())
    fail("a call across ranks cannot be captured in a graph");
  omitScalarsWithoutPlace(signature(), call);
  std::vector<uint64_t> fetched(signature().results.size());
  BoundCall bound;
  bindInto(bound, signature(), call, stream.device(),
           {.fetched = fetched.data()});
  shapeOfRows = resultShape(signature(), call, /*isTensor=*/false);

  results = std::exchange(call.results, {});
  results.resize(signature().results.size());
  call.arguments.resize(signature().arguments.size());
  call.arguments.resize(call.arguments.size() + Origin().size(),
                        Scalar{DType::I64});

  if (hasLists()) {
    for (size_t member = 0; member < bound.rows; ++member)
      counts.push_back(bound.table[member + 1] - bound.table[member]);
    return;
  }
  Shape shape = shapeOf();
  const auto *over = std::get_if<Axes>(&call.rows);
  counts = {1};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    bool isReduced = !over || std::ranges::any_of(over->axes, [&](int64_t a) {
      return (a + shape.size()) % shape.size() == axis;
    });
    (isReduced ? reducedAxes : keptAxes).push_back(axis);
    counts[0] *= isReduced ? shape[axis] : 1;
  }
}

void Share::fail(const std::string &cause) const {
  throw Error(signature().name + ": " + cause);
}

void Share::checkWithinRow(uint64_t first, uint64_t count, uint64_t length,
                           const std::string &where) const {
  if (length > INT64_MAX)
    fail("a length of " + std::to_string(length) + where +
         " is too large for 64-bit indices");
  if (first > length || count > length - first)
    fail("this rank has " + std::to_string(count) + " elements from " +
         std::to_string(first) + where + ", but the length is " +
         std::to_string(length));
}

bool Share::isTensor(size_t argument) const {
  return argument < signature().arguments.size() &&
         signature().arguments[argument].isTensor;
}

bool Share::hasLists() const {
  return std::ranges::any_of(call.arguments, [](const Operand &operand) {
    return std::holds_alternative<List>(operand);
  });
}

Shape Share::shapeOf(size_t member) const {
  Shape shape;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (!isTensor(i))
      continue;
    const auto *list = std::get_if<List>(&call.arguments[i]);
    const Shape &own =
        (list ? (*list)[member] : std::get<View>(call.arguments[i])).shape;
    if (own.size() > shape.size())
      shape.insert(shape.begin(), own.size() - shape.size(), 1);
    for (size_t axis = 0; axis < own.size(); ++axis)
      if (own[axis] != 1)
        shape[shape.size() - own.size() + axis] = own[axis];
  }
  return shape;
}

const SplitKernel::Round &Share::currentRound() const {
  if (roundsLeft() == 0)
    fail(round == 0 ? "reduces nothing, so it has no state to exchange"
                    : "no round is left; finish the call");
  return parts.rounds[round];
}

void Share::endRound(std::byte *states) {
  for (Operand &field : StateLayout(currentRound().reduce)
                            .view(&stream.device(), states, shapeOfRows))
    call.arguments.push_back(std::move(field));
  ++round;
}

void Share::setOrigin(Origin origin) {
  for (size_t i = 0; i < origin.size(); ++i)
    call.arguments[signature().arguments.size() + i] =
        Scalar{DType::I64, origin[i]};
}

std::vector<Operand> Share::getScalars() const {
  std::vector<Operand> scalars(call.arguments.size());
  for (size_t i = 0; i < scalars.size(); ++i) {
    if (isTensor(i))
      continue;
    auto *view = std::get_if<View>(&(scalars[i] = call.arguments[i]));
    if (!view)
      continue;
    if (countOf(view->shape) == 1) {
      *view = pickAxes(*view, {});
      continue;
    }
    if (view->shape.size() > shapeOfRows.size())
      *view = pickAxes(broadcast(*view, view->shape), keptAxes);
    *view = broadcast(*view, shapeOfRows);
  }
  return scalars;
}

std::vector<Operand> Share::forJoin(std::vector<Operand> scalars,
                                    std::vector<Operand> states) const {
  std::vector<Operand> arguments;
  for (size_t i = 0; i < scalars.size(); ++i)
    if (!isTensor(i))
      arguments.push_back(std::move(scalars[i]));
  std::ranges::move(states, std::back_inserter(arguments));
  return arguments;
}

std::vector<Scalar> Share::runFinish(const Call &call, bool fetches) const {
  if (fetches)
    return parts.finish.fetch(stream, call);
  parts.finish.launch(stream, call);
  return {};
}

std::vector<Scalar> Share::finish(bool fetches) {
  call.results = results;
  return runFinish(call, fetches);
}

static std::vector<Scalar> finish(Share &share, bool fetches) {
  if (unsigned left = share.roundsLeft())
    share.fail("cannot finish, with " + std::to_string(left) +
               (left == 1 ? " round" : " rounds") + " of merging left");
  for (size_t i = 0; i < share.results.size() && !fetches; ++i)
    if (const Parameter &result = share.signature().results[i];
        !result.isTensor && std::holds_alternative<Omitted>(share.results[i]))
      share.fail("result '" + result.name + "' has no place; fetch it");
  return share.finish(fetches);
}

SplitCall::SplitCall(std::unique_ptr<Share> share) : owned(std::move(share)) {}
SplitCall::SplitCall(SplitCall &&) noexcept = default;
SplitCall &SplitCall::operator=(SplitCall &&) noexcept = default;
SplitCall::~SplitCall() = default;

Share &SplitCall::getShare() const {
  if (!owned)
    throw Error("this CutCall or ShardedCall was moved from");
  return *owned;
}

unsigned SplitCall::roundsLeft() const { return getShare().roundsLeft(); }

void SplitCall::finish() { tally::finish(getShare(), /*fetches=*/false); }

std::vector<Scalar> SplitCall::fetch() {
  return tally::finish(getShare(), /*fetches=*/true);
}

} // namespace tally
