#include "compiler/targets/tile/Codelets.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tally;
using ::tally::FieldValue;
using ::tally::Place;

static PlaceAttr getPlace(Builder &b, Place place) {
  Space space = place.space == Place::Space::Tile       ? Space::Tile
                : place.space == Place::Space::Argument ? Space::Argument
                : place.space == Place::Space::Result   ? Space::Result
                                                        : Space::Constants;
  return PlaceAttr::get(b.getContext(), space, place.index, place.offset);
}

static Attribute getField(Builder &b, const FieldValue &field, unsigned tile,
                          uint64_t length) {
  auto onTile = [&](uint64_t offset) {
    return getPlace(b, {Place::Space::Tile, tile, offset});
  };
  if (field.kind == FieldValue::Kind::Array)
    return onTile(field.value);
  if (field.kind != FieldValue::Kind::Spans)
    return b.getI64IntegerAttr(
        field.kind == FieldValue::Kind::Length ? length : field.value);
  SmallVector<Attribute> spans;
  for (::tally::Span span : field.spans)
    spans.push_back(b.getArrayAttr(
        {onTile(span.offset), b.getI64IntegerAttr(span.elements)}));
  return b.getArrayAttr(spans);
}

static void addCopy(ImplicitLocOpBuilder &b, const ::tally::Copy &copy) {
  auto op = CopyOp::create(b, copy.bytes, getPlace(b, copy.from),
                           getPlace(b, copy.to));
  if (copy.row != 0)
    op->setAttr("row", b.getI64IntegerAttr(copy.row));
}

static void addVertex(ImplicitLocOpBuilder &b, const ::tally::Codelet &codelet,
                      const ::tally::Vertex &vertex, uint64_t length) {
  NamedAttrList fields;
  for (auto [name, field] : llvm::zip(codelet.fieldNames, vertex.fields))
    fields.append(name, getField(b, field, vertex.tile, length));
  auto function =
      SymbolRefAttr::get(b.getStringAttr(ProgramOp::codeName),
                         FlatSymbolRefAttr::get(b.getContext(), codelet.name));
  VertexOp::create(b, function, vertex.tile,
                   fields.getDictionary(b.getContext()));
}

void mlir::tally::addPlanOp(ProgramOp program, const ::tally::TilePlan &plan,
                            const ::tally::TileRows &rows) {
  uint64_t length = rows.lengths.front();
  ImplicitLocOpBuilder b(program.getLoc(), program.getCode());
  auto [tiles, workers, memory, reserve] = plan.machine;
  auto op = TilePlanOp::create(
      b, length, plan.rounds,
      MachineAttr::get(b.getContext(), tiles, workers, memory, reserve),
      llvm::to_vector_of<int8_t>(plan.constants));
  if (rows.count != 1)
    op->setAttr("rows", b.getI64IntegerAttr(rows.count));
  b.createBlock(&op.getBodyRegion());

  for (auto [tile, bytes] : llvm::enumerate(plan.tileBytes)) {
    SmallVector<Attribute> intervals;
    if (tile < plan.mapping.size())
      for (auto [begin, end] : plan.mapping[tile])
        intervals.push_back(b.getI64ArrayAttr({int64_t(begin), int64_t(end)}));
    if (bytes != 0)
      TileOp::create(b, tile, b.getArrayAttr(intervals), bytes);
  }
  for (const ::tally::TileStep &step : plan.steps) {
    b.setInsertionPointToEnd(op.getBody());
    b.createBlock(step.copies.empty()
                      ? &ComputeSetOp::create(b, step.name).getBodyRegion()
                      : &ExchangeStepOp::create(b, step.name).getBodyRegion());
    for (const ::tally::Copy &copy : step.copies)
      addCopy(b, copy);
    for (const ::tally::Vertex &vertex : step.vertices)
      addVertex(b, plan.codelets[vertex.codelet], vertex, length);
  }
}
