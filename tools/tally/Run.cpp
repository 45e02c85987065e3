#include "tools/formats/Text.h"
#include "tools/tally/Jobs.h"
#include "tools/tally/ResultFiles.h"

using namespace tally::formats;

namespace tally::cli {

static std::vector<Result> describeResults(const Signature &signature,
                                           const Inputs &inputs) {
  std::vector<Result> results;
  for (const Parameter &parameter : signature.results) {
    bool isPerTensor = inputs.areLists && (parameter.isTensor || inputs.each);
    results.push_back(
        {parameter, isPerTensor,
         HostList(isPerTensor ? inputs.lead().tensors.size() : 1)});
  }
  return results;
}

/// Puts what a job gave for one result in its places.
static void collect(Result &result, const HostList &given, const Job &job,
                    const Inputs &inputs) {
  if (!result.isPerTensor) {
    result.values = given;
    return;
  }
  for (auto [row, member] : llvm::enumerate(job.members)) {
    Tensor &value = result.values[member];
    if (result.parameter.isTensor) {
      value = given[row];
    } else {
      value = given.front().slice(row, row + 1);
      value.shape.clear();
    }
    value.name = inputs.lead().tensors[member].name;
  }
}

/// The call's own errors name arguments, so this says which files those are.
static std::string describeFiles(const Inputs &inputs) {
  if (inputs.files.size() == 1 && !inputs.offsets)
    return inputs.lead().path;
  std::string text;
  for (const auto &[name, file] : inputs.files)
    text += (text.empty() ? "with " : ", ") + name + "=" + file.path;
  return inputs.offsets ? text + ", offsets=" + inputs.offsets->path : text;
}

ExitStatus run(const RunOptions &options) {
  if (options.mapping && options.device.choice != DeviceChoice::Tile)
    fail("--mapping needs --device tile");
  KernelFamily family(options);
  Inputs inputs(family, Arguments(options.words));
  std::vector<Job> jobs = planJobs(family, inputs);

  Launcher launcher(family.narrow(options.device));
  RunReport report;
  report.results = describeResults(jobs.front().kernel.signature(), inputs);
  for (const Job &job : jobs) {
    std::vector<HostList> given = withContext(describeFiles(inputs), [&] {
      return launcher.launch(job.kernel, job.call);
    });
    for (auto [result, values] : llvm::zip_equal(report.results, given))
      collect(result, values, job, inputs);
  }
  if (options.outputFolder)
    report.written = writeResultFiles(*options.outputFolder, report.results,
                                      inputs, family.paths());

  if (options.json)
    printRunJson(report, launcher);
  else
    printRunText(report, launcher);
  return ExitStatus::Success;
}

} // namespace tally::cli
