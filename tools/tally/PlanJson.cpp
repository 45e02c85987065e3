#include "tools/tally/PlanJson.h"

#include "tools/tally/Console.h"

namespace tally::cli {

/// A list with one object on each line.
template <typename Items, typename Write>
static void writeLines(JsonWriter &json, llvm::StringRef key,
                       const Items &items, Write writeAttributes) {
  json.attributeArray(key, [&] {
    for (const auto &item : items)
      json.onOneLine([&](JsonWriter &line) {
        line.object([&] { writeAttributes(line, item); });
      });
  });
}

template <typename Items>
static void writeList(JsonWriter &json, llvm::StringRef key,
                      const Items &items) {
  json.attributeBegin(key);
  json.onOneLine(
      [&](JsonWriter &line) { line.value(llvm::json::Array(items)); });
  json.attributeEnd();
}

static void writeParameter(JsonWriter &json, const Parameter &parameter) {
  json.textAttribute("name", parameter.name);
  json.textAttribute("dtype", nameOf(parameter.dtype));
  json.attribute("is_tensor", parameter.isTensor);
  if (parameter.defaultBits)
    json.attribute("default_bits", *parameter.defaultBits);
  if (parameter.inPlaceOf)
    json.attribute("in_place_of", *parameter.inPlaceOf);
}

static void writeCodelet(JsonWriter &json, const Codelet &codelet) {
  json.textAttribute("name", codelet.name);
  json.attribute("is_multi_vertex", codelet.isMultiVertex);
  writeList(json, "fields", codelet.fieldNames);
}

static void writeMapping(JsonWriter &json, const TileMapping &mapping) {
  json.attributeArray("mapping", [&] {
    for (const std::vector<Interval> &intervals : mapping)
      json.onOneLine([&](JsonWriter &line) {
        line.array([&] {
          for (Interval interval : intervals)
            line.value({interval.begin, interval.end});
        });
      });
  });
}

static llvm::StringRef nameOf(Place::Space space) {
  switch (space) {
  case Place::Space::Tile:
    return "tile";
  case Place::Space::Argument:
    return "argument";
  case Place::Space::Result:
    return "result";
  case Place::Space::Constants:
    return "constants";
  case Place::Space::StatesIn:
  case Place::Space::StateOut:
    break;
  }
  llvm_unreachable("only plans for pieces of a row pass states");
}

static void writePlace(JsonWriter &json, const Place &place) {
  json.attribute("space", nameOf(place.space));
  json.attribute("index", place.index);
  json.attribute("offset", place.offset);
}

static void writeCopy(JsonWriter &json, const Copy &copy) {
  json.attributeObject("from", [&] { writePlace(json, copy.from); });
  json.attributeObject("to", [&] { writePlace(json, copy.to); });
  json.attribute("bytes", copy.bytes);
  if (copy.row != 0)
    json.attribute("row", copy.row);
}

static void writeSpan(JsonWriter &json, const Span &span) {
  json.attribute("offset", span.offset);
  json.attribute("elements", span.elements);
}

static void writeField(JsonWriter &json, const FieldValue &field,
                       uint64_t length) {
  auto write = [&](llvm::StringRef kind, llvm::StringRef key, uint64_t value) {
    json.attribute("kind", kind);
    json.attribute(key, value);
  };
  switch (field.kind) {
  case FieldValue::Kind::Constant:
    return write("constant", "value", field.value);
  case FieldValue::Kind::First:
    return write("first", "value", field.value);
  case FieldValue::Kind::Length:
    return write("length", "value", length);
  case FieldValue::Kind::Array:
    return write("array", "offset", field.value);
  case FieldValue::Kind::Spans:
    json.attribute("kind", "spans");
    return writeLines(json, "spans", field.spans, writeSpan);
  }
}

static void writeStep(JsonWriter &json, const TileStep &step,
                      llvm::ArrayRef<Codelet> codelets, uint64_t length) {
  auto writeVertex = [&](JsonWriter &line, const Vertex &vertex) {
    const Codelet &codelet = codelets[vertex.codelet];
    line.attribute("tile", vertex.tile);
    line.textAttribute("codelet", codelet.name);
    line.attribute("instructions", vertex.instructions);
    line.attributeObject("fields", [&] {
      for (auto [name, field] :
           llvm::zip_equal(codelet.fieldNames, vertex.fields))
        line.attributeObject(name, [&] { writeField(line, field, length); });
    });
  };
  json.textAttribute("name", step.name);
  writeLines(json, "copies", step.copies, writeCopy);
  writeLines(json, "vertices", step.vertices, writeVertex);
}

std::string formatPlan(const Signature &signature, const TileRows &rows,
                       const TilePlan &plan) {
  uint64_t length = rows.lengths.front();
  return formatJson([&](JsonWriter &json) {
    json.attributeObject("kernel", [&] {
      json.textAttribute("name", signature.name);
      writeLines(json, "arguments", signature.arguments, writeParameter);
      writeLines(json, "results", signature.results, writeParameter);
    });
    json.attribute("length", length);
    if (rows.count != 1)
      json.attribute("rows", rows.count);
    json.attributeObject("machine", [&] {
      json.attribute("tiles", plan.machine.tiles);
      json.attribute("workers", plan.machine.workers);
      json.attribute("memory_bytes", plan.machine.memoryBytes);
      json.attribute("reserved_bytes", plan.machine.reservedBytes);
    });
    writeLines(json, "codelets", plan.codelets, writeCodelet);
    writeMapping(json, plan.mapping);
    json.attribute("rounds", plan.rounds);
    writeList(json, "tile_bytes", plan.tileBytes);
    writeList(json, "constants", plan.constants);
    json.attributeArray("steps", [&] {
      for (const TileStep &step : plan.steps)
        json.object([&] { writeStep(json, step, plan.codelets, length); });
    });
  });
}

} // namespace tally::cli
