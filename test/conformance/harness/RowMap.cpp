#include "test/conformance/harness/RowMap.h"
#include "test/conformance/programs/ScalarOps.h"

using namespace conformance;
using namespace tally;

/// The offsets of a region's elements once it is broadcast to `shape`, in
/// row-major order of the axes that `isWalked` picks.
template <typename Predicate>
static Offsets walk(const Region &region, const Shape &shape,
                    Predicate isWalked) {
  size_t missing = shape.size() - region.shape.size();
  Offsets offsets = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!isWalked(axis))
      continue;
    bool isBroadcast = axis < missing || region.shape[axis - missing] == 1;
    int64_t stride = isBroadcast ? 0 : region.strides[axis - missing];
    Offsets deeper;
    for (int64_t offset : offsets)
      for (int64_t i = 0; i < static_cast<int64_t>(shape[axis]); ++i)
        deeper.push_back(offset + i * stride);
    offsets = std::move(deeper);
  }
  return offsets;
}

static Offsets walk(const Region &region, const Shape &shape) {
  return walk(region, shape, [](size_t) { return true; });
}

RowMap::Walks RowMap::walkTensor(const Region &region) const {
  const Shape &shape = scene.shapes.front();
  return {
      walk(region, shape, [&](size_t axis) { return !scene.isAlongRow(axis); }),
      {walk(region, shape,
            [&](size_t axis) { return scene.isAlongRow(axis); })}};
}

RowMap::Walks RowMap::walkList(const Scene::Regions &list) const {
  Walks result;
  for (size_t i = 0; i < list.size(); ++i)
    result.elements.push_back(walk(list[i], scene.shapes[i]));
  return result;
}

RowMap::Walks RowMap::walkScalar(const Region &region) const {
  bool keepsDims = region.shape.size() > scene.shapeOfRows(false).size();
  return {walk(region, scene.shapeOfRows(keepsDims)), {{0}}};
}

RowMap::RowMap(const Scene &scene)
    : scene(scene), rowCount(countOf(scene.shapeOfRows(false))),
      walks(scene.operands.size()) {
  for (size_t i = 0; i < walks.size(); ++i) {
    if (const auto *list = std::get_if<Scene::Regions>(&scene.operands[i]))
      walks[i] = walkList(*list);
    if (const auto *region = std::get_if<Region>(&scene.operands[i]))
      walks[i] = scene.parameter(i).isTensor ? walkTensor(*region)
                                             : walkScalar(*region);
  }
}

std::pair<size_t, size_t> RowMap::memberRange(size_t row) const {
  if (std::holds_alternative<Each>(scene.rows))
    return {row, row + 1};
  return {0, scene.hasLists ? scene.shapes.size() : 0};
}

Runs RowMap::runsOf(size_t operand, size_t row) const {
  const Walks &walked = walks[operand];
  Runs runs;
  if (const auto *list = std::get_if<Scene::Regions>(&scene.operands[operand]))
    for (auto [i, end] = memberRange(row); i < end; ++i)
      runs.push_back({(*list)[i].dtype, (*list)[i].start, walked.elements[i]});
  const auto *region = std::get_if<Region>(&scene.operands[operand]);
  if (!region)
    return runs;

  std::span<const int64_t> elements = walked.elements.front();
  const auto *cuts = std::get_if<Cuts>(&scene.rows);
  if (!cuts || !scene.parameter(operand).isTensor)
    return {{region->dtype, region->start + walked.rows[row], elements}};
  uint64_t first = cuts->offsets[row], end = cuts->offsets[row + 1];
  return {{region->dtype, region->start, elements.subspan(first, end - first)}};
}

static std::string storedName(DType dtype) {
  return kindOf(dtype) == DTypeKind::Unsigned
             ? "ui" + std::to_string(widthOf(dtype))
             : mlirName(dtype);
}

std::vector<Member> RowMap::membersOf(size_t row) const {
  std::vector<Member> members;
  for (auto [i, end] = memberRange(row); i < end; ++i) {
    Member &member = members.emplace_back(Member{countOf(scene.shapes[i]), {}});
    for (const Scene::Operand &operand : scene.operands) {
      const auto *list = std::get_if<Scene::Regions>(&operand);
      member.types.push_back(list ? storedName((*list)[i].dtype) : "");
    }
  }
  return members;
}

Arrays RowMap::argumentsOf(size_t row) const {
  Arrays arguments;
  for (size_t i = 0; i < scene.signature.arguments.size(); ++i) {
    const auto *scalar = std::get_if<Scalar>(&scene.operands[i]);
    arguments.push_back(scalar ? Array{scalar->bits}
                               : scene.image.read(runsOf(i, row)));
    // A flag that is stored as -0 is false.
    const auto *region = std::get_if<Region>(&scene.operands[i]);
    if (region && region->dtype != scene.parameter(i).dtype)
      arguments.back() = {decode(region->dtype, arguments.back().front()) != 0};
  }
  return arguments;
}
