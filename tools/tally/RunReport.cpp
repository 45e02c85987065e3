#include "tools/tally/RunReport.h"

#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/Sequence.h"

using namespace tally::formats;

namespace tally::cli {

/// How many elements of an array are printed.
static constexpr uint64_t headLength = 8;

using Results = std::vector<const Result *>;

static Results select(const RunReport &report, bool perTensor) {
  Results results;
  for (const Result &result : report.results)
    if (result.isPerTensor == perTensor)
      results.push_back(&result);
  return results;
}

static bool isOneScalar(const Result &result, const Tensor &value) {
  return !result.parameter.isTensor && value.shape.empty();
}

static std::string formatFirst(const Tensor &value, uint64_t most,
                               std::string (*format)(Scalar)) {
  std::string text;
  for (uint64_t index : llvm::seq(std::min(value.count(), most)))
    text += (index == 0 ? "" : ", ") + format(elementOf(value, index));
  return text;
}

static std::string formatValue(const Result &result, size_t member) {
  const Tensor &value = result.values[member];
  std::string head = formatFirst(value, headLength, formatScalar);
  if (isOneScalar(result, value))
    return head;
  return formatType(value.dtype, value.shape) + " {" + head +
         (value.count() <= headLength ? "}" : ", ...}");
}

void printRunText(const RunReport &report, const Launcher &launcher) {
  print("device: " + launcher.describeDevice() + "\n");
  if (Results columns = select(report, true); !columns.empty()) {
    std::vector<TableRow> rows = {{"tensor"}};
    for (const Result *result : columns)
      rows.front().push_back(result->parameter.name);
    for (auto [member, value] : llvm::enumerate(columns.front()->values)) {
      rows.push_back({value.name});
      for (const Result *result : columns)
        rows.back().push_back(formatValue(*result, member));
    }
    print(formatTable(rows));
  }
  for (const Result *result : select(report, false))
    print(result->parameter.name + " = " + formatValue(*result, 0) + "\n");
  for (const std::string &path : report.written)
    print("wrote " + printable(path) + "\n");
}

static void writeValue(JsonWriter &json, const Result &result, size_t member) {
  const Tensor &value = result.values[member];
  bool isTensor = result.parameter.isTensor;
  std::string elements = formatFirst(
      value, isTensor ? headLength : value.count(), formatScalarAsJson);
  if (isOneScalar(result, value))
    return json.rawAttribute(result.parameter.name, elements);
  json.attributeObject(result.parameter.name, [&] {
    json.textAttribute("dtype", nameOf(value.dtype));
    json.rawAttribute("shape", formatShape(value.shape));
    json.rawAttribute(isTensor ? "head" : "values", "[" + elements + "]");
  });
}

static void writeResults(JsonWriter &json, const Results &results,
                         size_t member) {
  json.attributeObject("results", [&] {
    for (const Result *result : results)
      writeValue(json, *result, member);
  });
}

void printRunJson(const RunReport &report, const Launcher &launcher) {
  print(formatJson([&](JsonWriter &json) {
    launcher.describeDevice(json);
    if (Results columns = select(report, true); !columns.empty())
      json.attributeArray("tensors", [&] {
        for (auto [member, value] : llvm::enumerate(columns.front()->values))
          json.object([&] {
            json.textAttribute("name", value.name);
            writeResults(json, columns, member);
          });
      });
    if (Results others = select(report, false); !others.empty())
      writeResults(json, others, 0);
    json.attributeArray("written", [&] {
      for (const std::string &path : report.written)
        json.text(path);
    });
  }));
}

} // namespace tally::cli
