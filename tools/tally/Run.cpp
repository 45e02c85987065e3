#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"
#include "tools/tally/Jobs.h"
#include "tools/tally/ResultFiles.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally::formats;

namespace tally::cli {

/// How many elements of a tensor result are printed.
static constexpr uint64_t headLength = 8;

namespace {

/// What is printed of one result.
struct Summary {
  std::string name;
  bool isTensor = false;
  DType dtype = DType::F32;
  Shape shape;
  std::vector<Scalar> head;
  bool isWhole = true;
};

struct Outcome {
  std::string tensorName;
  std::vector<Summary> results;
};

struct RunReport {
  bool isList = false;
  std::vector<Outcome> outcomes;
  std::vector<std::string> written;
};

} // namespace

static Outcome summarize(const Job &job, llvm::ArrayRef<Tensor> results) {
  Outcome outcome{job.name, {}};
  for (auto [result, tensor] :
       llvm::zip_equal(job.kernel.signature().results, results)) {
    std::vector<Scalar> head(std::min(tensor.count(), headLength));
    for (auto [index, element] : llvm::enumerate(head))
      element = elementOf(tensor, index);
    outcome.results.push_back({result.name, result.isTensor, tensor.dtype,
                               tensor.shape, head,
                               head.size() == tensor.count()});
  }
  return outcome;
}

static std::string formatHead(const Summary &result,
                              std::string (*format)(Scalar)) {
  return llvm::join(llvm::map_range(result.head, format), ", ");
}

static std::string formatResult(const Summary &result) {
  std::string head = formatHead(result, formatScalar);
  if (!result.isTensor)
    return head;
  return formatType(result.dtype, result.shape) + " {" + head +
         (result.isWhole ? "}" : ", ...}");
}

static void printAsText(const RunReport &report, const Launcher &launcher) {
  print("device: " + launcher.describeDevice() + "\n");
  if (report.isList) {
    std::vector<TableRow> rows = {{"tensor"}};
    for (const Summary &result : report.outcomes.front().results)
      rows.front().push_back(result.name);
    for (const Outcome &outcome : report.outcomes) {
      rows.push_back({outcome.tensorName});
      llvm::append_range(rows.back(),
                         llvm::map_range(outcome.results, formatResult));
    }
    print(formatTable(rows));
  } else {
    for (const Summary &result : report.outcomes.front().results)
      print(result.name + " = " + formatResult(result) + "\n");
  }
  for (const std::string &path : report.written)
    print("wrote " + printable(path) + "\n");
}

static void writeResults(JsonWriter &json, const Outcome &outcome) {
  json.attributeObject("results", [&] {
    for (const Summary &result : outcome.results) {
      std::string head = formatHead(result, formatScalarAsJson);
      if (!result.isTensor) {
        json.rawAttribute(result.name, head);
        continue;
      }
      json.attributeObject(result.name, [&] {
        json.textAttribute("dtype", nameOf(result.dtype));
        json.rawAttribute("shape", formatShape(result.shape));
        json.rawAttribute("head", "[" + head + "]");
      });
    }
  });
}

static void printAsJson(const RunReport &report, const Launcher &launcher) {
  print(formatJson([&](JsonWriter &json) {
    launcher.describeDevice(json);
    if (report.isList) {
      json.attributeArray("tensors", [&] {
        for (const Outcome &outcome : report.outcomes)
          json.object([&] {
            json.textAttribute("name", outcome.tensorName);
            writeResults(json, outcome);
          });
      });
    } else {
      writeResults(json, report.outcomes.front());
    }
    json.attributeArray("written", [&] {
      for (const std::string &path : report.written)
        json.text(path);
    });
  }));
}

ExitStatus run(const RunOptions &options) {
  if (options.mapping && options.device.choice != DeviceChoice::Tile)
    fail("--mapping needs --device tile");
  KernelFamily family(options);
  Arguments arguments(options.words);
  family.takeAccumulator(arguments);
  std::vector<TensorFile> files;
  llvm::transform(arguments.files, std::back_inserter(files), readTensorFile);
  std::vector<Job> jobs = planJobs(family, files, arguments.settings);

  std::optional<ResultFiles> resultFiles;
  if (options.outputFolder)
    resultFiles.emplace(*options.outputFolder, jobs.front().kernel.signature(),
                        files);
  Launcher launcher(options.device);
  RunReport report;
  report.isList = files.front().isList;
  for (const Job &job : jobs) {
    std::vector<Tensor> results =
        withContext(files.front().locate(job.name),
                    [&] { return launcher.launch(job.kernel, job.arguments); });
    report.outcomes.push_back(summarize(job, results));
    if (resultFiles)
      resultFiles->add(job.name, results);
  }
  if (resultFiles)
    report.written = resultFiles->write(family.paths());

  if (options.json)
    printAsJson(report, launcher);
  else
    printAsText(report, launcher);
  return ExitStatus::Success;
}

} // namespace tally::cli
