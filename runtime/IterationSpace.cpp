#include "runtime/IterationSpace.h"
#include "tally/Error.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

using namespace tally;
using Shape = std::vector<uint64_t>;

static constexpr int64_t none = IterationSpace::none;

static size_t countGiven(const Signature &signature) {
  return signature.arguments.size() - signature.space->passedExtents.size();
}

static const Parameter &parameterAt(const Signature &signature,
                                    size_t operand) {
  size_t arguments = signature.arguments.size();
  return operand < arguments ? signature.arguments[operand]
                             : signature.results[operand - arguments];
}

static std::string describe(const Signature &signature, size_t operand) {
  return (operand < signature.arguments.size() ? "argument '" : "result '") +
         parameterAt(signature, operand).name + "'";
}

/// A scalar has only the axes that count rows.
static size_t rankInSpace(const Signature &signature, size_t operand) {
  return parameterAt(signature, operand).isTensor
             ? signature.space->extents.size()
             : signature.space->rowRank;
}

void tally::checkSpace(const Signature &signature) {
  if (!signature.space)
    return;
  const IterationSpace &space = *signature.space;
  auto require = [&](bool holds, const std::string &what) {
    if (!holds)
      throw Error("the iteration space of " + signature.name + " needs " +
                  what);
  };
  size_t arguments = signature.arguments.size();
  require(space.operandAxes.size() == arguments + signature.results.size(),
          "a map for each argument and result");
  constexpr size_t mostRank = 64;
  require(space.extents.size() <= mostRank &&
              std::ranges::all_of(
                  space.operandAxes,
                  [](const auto &axes) { return axes.size() <= mostRank; }),
          "at most 64 dimensions");
  require(space.rowRank <= space.extents.size(), "a row_rank within its rank");
  require(space.passedExtents.size() <= arguments,
          "an argument for each extent that it passes");

  std::set<int64_t> measured;
  for (size_t operand = 0; operand < space.operandAxes.size(); ++operand) {
    auto rank = static_cast<int64_t>(rankInSpace(signature, operand));
    std::set<int64_t> own;
    for (int64_t axis : space.operandAxes[operand])
      require(axis == none ||
                  (axis >= 0 && axis < rank && own.insert(axis).second),
              "other axes for " + describe(signature, operand));
    if (operand < countGiven(signature))
      measured.merge(own);
    else if (operand >= arguments)
      require(std::ssize(own) == rank,
              "more axes for " + describe(signature, operand));
  }
  for (int64_t axis = 0; axis < std::ssize(space.extents); ++axis)
    require(space.extents[axis] >= 0 ||
                (space.extents[axis] == none && measured.contains(axis)),
            "an extent for axis " + std::to_string(axis));
  for (size_t operand = countGiven(signature);
       int64_t axis : space.passedExtents) {
    const Parameter &argument = signature.arguments[operand++];
    require(axis >= 0 && axis < std::ssize(space.extents) &&
                !argument.isTensor && argument.dtype == DType::I64,
            "an axis whose extent goes to '" + argument.name + "', an i64");
  }
}

bool tally::takesInSpace(const Parameter &parameter, DType dtype) {
  return dtype == parameter.dtype ||
         (kindOf(parameter.dtype) == DTypeKind::Signed &&
          kindOf(dtype) == DTypeKind::Unsigned &&
          bytesOf(dtype) == bytesOf(parameter.dtype));
}

/// "[?, 3]".
template <typename Extent>
static std::string format(const std::vector<Extent> &shape) {
  std::string text;
  for (Extent extent : shape)
    text += (text.empty() ? "" : ", ") +
            (std::cmp_equal(extent, none) ? "?" : std::to_string(extent));
  return "[" + text + "]";
}

/// Checks an operand against the extents known so far, and adds its own.
static void measure(const Signature &signature, size_t position,
                    const Operand &operand, std::vector<int64_t> &extents) {
  const std::vector<int64_t> &axes = signature.space->operandAxes[position];
  std::vector<int64_t> wanted;
  wanted.reserve(axes.size());
  for (int64_t axis : axes)
    wanted.push_back(axis == none ? 1 : extents[axis]);
  const View *view = std::get_if<View>(&operand);
  if (!view) {
    if (std::ranges::count(axes, none) == std::ssize(axes))
      return;
    throw Error(describe(signature, position) +
                " needs an array of the shape " + format(wanted));
  }
  if (!std::ranges::equal(view->shape, wanted, [](uint64_t own, int64_t want) {
        return want == none ? std::in_range<int64_t>(own)
                            : std::cmp_equal(own, want);
      }))
    throw Error(describe(signature, position) + " has the shape " +
                format(view->shape) + ", but needs " + format(wanted));
  if (!view->strides.empty() && view->strides.size() != axes.size())
    throw Error(describe(signature, position) +
                " needs a stride for each dimension, or none");
  for (size_t i = 0; i < axes.size(); ++i)
    if (axes[i] != none)
      extents[axes[i]] = static_cast<int64_t>(view->shape[i]);
}

static std::vector<int64_t> findExtents(const Signature &signature,
                                        const Call &call) {
  if (!std::holds_alternative<Whole>(call.rows))
    throw Error(signature.name + " finds its own rows, so a call cannot give "
                                 "it axes, segments or a list");
  size_t given = countGiven(signature);
  for (size_t i = given; i < call.arguments.size(); ++i)
    if (!std::holds_alternative<Omitted>(call.arguments[i]))
      throw Error(signature.name + " takes only " + std::to_string(given) +
                  (given == 1 ? " argument" : " arguments"));
  std::vector<int64_t> extents = signature.space->extents;
  const Operand omitted;
  for (size_t i = 0; i < given; ++i)
    measure(signature, i,
            i < call.arguments.size() ? call.arguments[i] : omitted, extents);
  return extents;
}

Shape tally::resultShapeInSpace(const Signature &signature, const Call &call,
                                size_t result) {
  std::vector<int64_t> extents = findExtents(signature, call);
  Shape shape;
  for (int64_t axis :
       signature.space->operandAxes[signature.arguments.size() + result])
    shape.push_back(axis == none ? 1 : extents[axis]);
  return shape;
}

static void place(const Signature &signature, size_t position, Operand &operand,
                  const std::vector<int64_t> &extents) {
  if (std::holds_alternative<List>(operand))
    throw Error(describe(signature, position) + " needs an array, not a list");
  View *view = std::get_if<View>(&operand);
  if (!view)
    return;
  const std::vector<int64_t> &axes = signature.space->operandAxes[position];
  std::vector<int64_t> strides(rankInSpace(signature, position));
  uint64_t dense = bytesOf(view->dtype);
  for (size_t i = axes.size(); i-- > 0; dense *= view->shape[i])
    if (axes[i] != none)
      strides[axes[i]] = view->strides.empty() ? static_cast<int64_t>(dense)
                                               : view->strides[i];
  view->shape.assign(extents.begin(), extents.begin() + std::ssize(strides));
  view->strides = std::move(strides);
  const Parameter &parameter = parameterAt(signature, position);
  if (takesInSpace(parameter, view->dtype))
    view->dtype = parameter.dtype;
}

Call tally::placeInSpace(const Signature &signature, const Call &call) {
  const IterationSpace &space = *signature.space;
  std::vector<int64_t> extents = findExtents(signature, call);
  Call placed = call;
  placed.arguments.resize(countGiven(signature));
  for (size_t i = 0; i < placed.arguments.size(); ++i)
    place(signature, i, placed.arguments[i], extents);
  for (int64_t axis : space.passedExtents)
    placed.arguments.emplace_back(
        Scalar{DType::I64, static_cast<uint64_t>(extents[axis])});
  for (size_t i = 0;
       i < std::min(placed.results.size(), signature.results.size()); ++i) {
    size_t position = signature.arguments.size() + i;
    if (std::holds_alternative<View>(placed.results[i]))
      measure(signature, position, placed.results[i], extents);
    place(signature, position, placed.results[i], extents);
  }
  if (space.rowRank > 0) {
    std::vector<int64_t> row(extents.size() - space.rowRank);
    std::iota(row.begin(), row.end(), space.rowRank);
    placed.rows = Axes{std::move(row)};
  }
  return placed;
}
