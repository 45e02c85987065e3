#include "test/conformance/harness/Scene.h"

#include <gtest/gtest.h>

using namespace conformance;
using namespace tally;

Style Style::choose(Random &random, std::vector<Layout> tensors) {
  return {.tensors = std::move(tensors),
          .scalars = random.pick({Scalars::ByValue, Scalars::LeftOut,
                                  Scalars::InMemory, Scalars::PerRow}),
          .keepDims = random.oneIn(2),
          .resultsOnArguments = random.oneIn(2)};
}

Cuts conformance::cutsOf(const Array &lengths, uint64_t first, DType dtype) {
  Cuts cuts = {{first}, dtype};
  for (uint64_t length : lengths)
    cuts.offsets.push_back(cuts.offsets.back() + length);
  return cuts;
}

std::vector<MemberStyle>
conformance::membersOf(const Array &lengths, const std::vector<DType> &types) {
  std::vector<MemberStyle> members;
  for (size_t i = 0; i < lengths.size(); ++i) {
    members.push_back({.shape = {lengths[i]}});
    if (!types.empty())
      members.back().types = {types[i % types.size()]};
  }
  return members;
}

const Parameter &Scene::parameter(size_t operand) const {
  size_t arguments = signature.arguments.size();
  return operand < arguments ? signature.arguments[operand]
                             : signature.results[operand - arguments];
}

bool Scene::isAlongRow(size_t axis) const {
  const auto *over = std::get_if<Axes>(&rows);
  if (!over)
    return true;
  int64_t fromFirst = axis, fromLast = axis - shapes.front().size();
  return std::ranges::count(over->axes, fromFirst) ||
         std::ranges::count(over->axes, fromLast);
}

Shape Scene::shapeOfRows(bool keepDims) const {
  if (const auto *cuts = std::get_if<Cuts>(&rows))
    return {cuts->offsets.size() - 1};
  if (std::holds_alternative<Each>(rows))
    return {shapes.size()};
  Shape shape;
  if (std::holds_alternative<Axes>(rows))
    for (size_t axis = 0; axis < shapes.front().size(); ++axis)
      if (!isAlongRow(axis) || keepDims)
        shape.push_back(isAlongRow(axis) ? 1 : shapes.front()[axis]);
  return shape;
}

void Scene::placeOffsets(const Array &values) {
  DType dtype = std::get<Cuts>(rows).dtype;
  offsets = image.place(dtype, {values.size()}, {}, Image::Use::Read);
  Offsets positions;
  for (size_t i = 0; i < values.size(); ++i)
    positions.push_back(i * bytesOf(dtype));
  image.write({{dtype, offsets.start, positions}}, values);
}

namespace {

/// Lays out the operands of a scene, in order.
class Placer {
public:
  Placer(Scene &scene, const std::vector<MemberStyle> &members,
         const Style &style)
      : scene(scene), members(members), style(style) {}

  void placeAll();

private:
  Scene::Operand placeArgument(size_t position);
  Scene::Operand placeResult(const Parameter &result);
  Scene::Operand placeTensor(DType dtype, Image::Use use);
  Region placeScalar(DType dtype, const Shape &shape, Image::Use use);
  std::optional<size_t> findArgumentUnder(const Parameter &result) const;

  Scene &scene;
  const std::vector<MemberStyle> &members;
  const Style &style;
  size_t tensorsPlaced = 0;
  /// For each result, the argument that it lies on.
  std::vector<std::optional<size_t>> homes;
};

} // namespace

Scene::Operand Placer::placeTensor(DType dtype, Image::Use use) {
  auto dealt = [&](const auto &all) { return all[tensorsPlaced % all.size()]; };
  Scene::Regions regions;
  for (const MemberStyle &member : members)
    regions.push_back(scene.image.place(
        member.types.empty() ? dtype : dealt(member.types), member.shape,
        dealt(member.tensors.empty() ? style.tensors : member.tensors), use));
  ++tensorsPlaced;
  if (scene.hasLists)
    return regions;
  return regions.front();
}

Region Placer::placeScalar(DType dtype, const Shape &shape, Image::Use use) {
  return scene.image.place(dtype == DType::Bool ? style.flagType : dtype, shape,
                           style.perRow, use);
}

std::optional<size_t> Placer::findArgumentUnder(const Parameter &result) const {
  auto isClaimed = [&](size_t position) {
    return std::ranges::count(homes, position) ||
           std::ranges::count(scene.signature.results, position,
                              &Parameter::inPlaceOf);
  };
  if (result.inPlaceOf || !style.resultsOnArguments ||
      (!result.isTensor && style.scalars != Scalars::PerRow))
    return result.inPlaceOf;
  for (size_t i = 0; i < scene.signature.arguments.size(); ++i) {
    const Parameter &argument = scene.signature.arguments[i];
    if (!isClaimed(i) && argument.isTensor == result.isTensor &&
        argument.dtype == result.dtype)
      return i;
  }
  return std::nullopt;
}

Scene::Operand Placer::placeArgument(size_t position) {
  const Parameter &argument = scene.signature.arguments[position];
  Image::Use use = std::ranges::count(homes, position) ? Image::Use::Written
                                                       : Image::Use::Read;
  if (argument.isTensor)
    return placeTensor(argument.dtype, use);
  if (style.scalars == Scalars::LeftOut && argument.defaultBits)
    return Omitted();
  if (style.scalars == Scalars::InMemory)
    return placeScalar(argument.dtype, {}, use);
  if (style.scalars == Scalars::PerRow)
    return placeScalar(argument.dtype, scene.shapeOfRows(style.keepDims), use);
  return Scalar{argument.dtype, 0};
}

Scene::Operand Placer::placeResult(const Parameter &result) {
  if (result.isTensor)
    return placeTensor(result.dtype, Image::Use::Written);
  return placeScalar(result.dtype, scene.shapeOfRows(style.keepDims),
                     Image::Use::Written);
}

void Placer::placeAll() {
  auto placeMargin = [&] {
    scene.image.place(DType::U8, {1024}, {}, Image::Use::Read);
  };
  for (const MemberStyle &member : members)
    scene.shapes.push_back(member.shape);
  for (const Parameter &result : scene.signature.results)
    homes.push_back(findArgumentUnder(result));

  placeMargin();
  for (size_t i = 0; i < scene.signature.arguments.size(); ++i)
    scene.operands.push_back(placeArgument(i));
  for (size_t i = 0; i < homes.size(); ++i) {
    const Parameter &result = scene.signature.results[i];
    scene.operands.push_back(homes[i]
                                 ? Scene::Operand(scene.operands[*homes[i]])
                                 : placeResult(result));
    // It keeps its turn.
    tensorsPlaced += homes[i] && result.isTensor;
  }
  if (const auto *cuts = std::get_if<Cuts>(&scene.rows))
    scene.placeOffsets(cuts->offsets);
  placeMargin();
}

Scene Scene::ofArrays(const Signature &signature, const Shape &shape, Rows rows,
                      const Style &style) {
  Scene scene = {signature, std::move(rows)};
  std::vector<MemberStyle> members = {{.shape = shape}};
  Placer(scene, members, style).placeAll();
  return scene;
}

Scene Scene::ofLists(const Signature &signature,
                     const std::vector<MemberStyle> &members, Rows rows,
                     const Style &style) {
  Scene scene = {signature, std::move(rows), /*hasLists=*/true};
  Placer(scene, members, style).placeAll();
  return scene;
}

static std::string describe(const Region &region) {
  return std::string(nameOf(region.dtype)) + " " +
         testing::PrintToString(region.shape) + " at " +
         std::to_string(region.start) + " by " +
         testing::PrintToString(region.strides);
}

std::string Scene::describe() const {
  constexpr std::array kinds = {"whole", "axes ", "offsets ", "each"};
  constexpr size_t membersShown = 8;
  std::string text = signature.name + ", " + kinds[rows.index()];
  if (const auto *over = std::get_if<Axes>(&rows))
    text += testing::PrintToString(over->axes);
  if (const auto *cuts = std::get_if<Cuts>(&rows))
    text +=
        testing::PrintToString(cuts->offsets) + " as " + ::describe(offsets);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (const auto *region = std::get_if<Region>(&operands[i]))
      text += "\n  " + parameter(i).name + ": " + ::describe(*region);
    if (const auto *list = std::get_if<Regions>(&operands[i])) {
      text += "\n  " + parameter(i).name + ": " + std::to_string(list->size()) +
              " members";
      for (size_t j = 0; j < std::min(list->size(), membersShown); ++j)
        text += "\n    " + ::describe((*list)[j]);
    }
  }
  return text;
}
