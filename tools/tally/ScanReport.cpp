#include "tools/tally/ScanReport.h"

#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"

using namespace tally::formats;

namespace tally::cli {

bool TensorHealth::hasNonFinite() const {
  return llvm::any_of(fields, [](const auto &field) {
    return (field.first == "nan" || field.first == "inf") && field.second.bits;
  });
}

void printHealthTable(llvm::ArrayRef<TensorHealth> tensors) {
  std::vector<TableRow> rows = {{"tensor", "dtype", "shape"}};
  llvm::append_range(rows.front(),
                     llvm::make_first_range(tensors.front().fields));
  for (const TensorHealth &tensor : tensors) {
    rows.push_back({tensor.name, std::string(nameOf(tensor.dtype)),
                    formatShape(tensor.shape)});
    for (Scalar value : llvm::make_second_range(tensor.fields))
      rows.back().push_back(formatScalar(value));
  }
  print(printable(tensors.front().file) + "\n");
  print(formatTable(rows));
  print("\n");
}

void printScanSummary(const ScanReport &report, const Launcher &launcher) {
  for (const Omission &omission : report.omissions)
    print("not scanned: " + omission.message + "\n");
  size_t bad = 0;
  for (const TensorHealth &tensor : report.tensors) {
    if (!tensor.hasNonFinite())
      continue;
    ++bad;
    print("NaN or Inf: " + printable(tensor.file) + ": " + quote(tensor.name) +
          "\n");
  }
  size_t errors =
      llvm::count_if(report.omissions, std::mem_fn(&Omission::isError));
  print(llvm::formatv("scanned {0} on {1}: {2} with NaN or Inf{3}\n",
                      countOf(report.tensors.size(), "tensor"),
                      launcher.describeDevice(), bad,
                      errors ? "; " + countOf(errors, "error") : "")
            .str());
}

static void writeTensor(JsonWriter &json, const TensorHealth &tensor) {
  json.textAttribute("file", tensor.file);
  json.textAttribute("name", tensor.name);
  json.textAttribute("dtype", nameOf(tensor.dtype));
  json.rawAttribute("shape", formatShape(tensor.shape));
  for (const auto &[name, value] : tensor.fields)
    json.rawAttribute(name, formatScalarAsJson(value));
}

static void writeOmission(JsonWriter &json, const Omission &omission) {
  json.textAttribute("file", omission.file);
  if (omission.tensor)
    json.textAttribute("name", *omission.tensor);
  json.textAttribute("message", omission.message);
  json.attribute("error", omission.isError);
}

void printScanJson(const ScanReport &report, const Launcher &launcher) {
  print(formatJson([&](JsonWriter &json) {
    launcher.describeDevice(json);
    json.attributeArray("tensors", [&] {
      for (const TensorHealth &tensor : report.tensors)
        json.object([&] { writeTensor(json, tensor); });
    });
    json.attributeArray("not_scanned", [&] {
      for (const Omission &omission : report.omissions)
        json.object([&] { writeOmission(json, omission); });
    });
  }));
}

} // namespace tally::cli
