#include "compiler/linalg/SpaceAttribute.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tally;
using ::tally::IterationSpace;

static constexpr StringLiteral spaceName = "tally.space";
static constexpr StringLiteral extentsName = "extents";
static constexpr StringLiteral rowRankName = "row_rank";
static constexpr StringLiteral mapsName = "maps";
static constexpr StringLiteral passedName = "passed_extents";

void mlir::tally::setSpace(KernelOp kernel, const IterationSpace &space) {
  Builder b(kernel.getContext());
  SmallVector<AffineMap> maps;
  for (const std::vector<int64_t> &axes : space.operandAxes) {
    auto indices = llvm::map_to_vector(axes, [&](int64_t axis) {
      return axis == IterationSpace::none ? b.getAffineConstantExpr(0)
                                          : b.getAffineDimExpr(axis);
    });
    maps.push_back(
        AffineMap::get(space.extents.size(), 0, indices, b.getContext()));
  }
  NamedAttrList fields;
  fields.set(extentsName, b.getDenseI64ArrayAttr(space.extents));
  fields.set(rowRankName, b.getI64IntegerAttr(space.rowRank));
  fields.set(mapsName, b.getAffineMapArrayAttr(maps));
  if (!space.passedExtents.empty())
    fields.set(passedName, b.getDenseI64ArrayAttr(space.passedExtents));
  kernel->setDiscardableAttr(spaceName, fields.getDictionary(b.getContext()));
}

static std::optional<IterationSpace> parse(Attribute attribute) {
  auto fields = dyn_cast<DictionaryAttr>(attribute);
  if (!fields)
    return std::nullopt;
  auto extents = fields.getAs<DenseI64ArrayAttr>(extentsName);
  auto rowRank = fields.getAs<IntegerAttr>(rowRankName);
  auto maps = fields.getAs<ArrayAttr>(mapsName);
  auto passed = fields.getAs<DenseI64ArrayAttr>(passedName);
  if (!extents || !rowRank || !maps || fields.size() != (passed ? 4 : 3))
    return std::nullopt;

  IterationSpace space;
  space.extents = extents.asArrayRef();
  space.rowRank = rowRank.getValue().getLimitedValue(UINT_MAX);
  if (passed)
    space.passedExtents = passed.asArrayRef();
  for (Attribute entry : maps) {
    auto map = dyn_cast<AffineMapAttr>(entry);
    if (!map)
      return std::nullopt;
    std::vector<int64_t> &axes = space.operandAxes.emplace_back();
    for (AffineExpr index : map.getValue().getResults()) {
      auto axis = dyn_cast<AffineDimExpr>(index);
      if (!axis && index != 0)
        return std::nullopt;
      axes.push_back(axis ? axis.getPosition() : IterationSpace::none);
    }
  }
  return space;
}

LogicalResult mlir::tally::readSpace(KernelOp kernel,
                                     std::optional<IterationSpace> &space) {
  Attribute attribute = kernel->getDiscardableAttr(spaceName);
  if (!attribute)
    return success();
  space = parse(attribute);
  if (space)
    return success();
  return kernel.emitOpError("needs its ")
         << spaceName << " to be {extents = array<i64: ...>, row_rank = N, "
         << "maps = [...]}, with maps that only permute and broadcast";
}
