#include "tools/formats/Text.h"
#include "tools/tally/Health.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally::formats;

namespace tally::cli {

namespace {

class Scanner {
public:
  explicit Scanner(const ScanOptions &options)
      : options(options), launcher(options.device) {}

  ExitStatus scan() {
    SearchResult found = findTensorFiles(options.paths);
    for (const Omission &omission : found.omissions)
      omit(omission);
    scanFiles(found.files);

    if (options.json)
      printScanJson(report, launcher);
    else
      printScanSummary(report, launcher);

    if (llvm::any_of(report.omissions, std::mem_fn(&Omission::isError)))
      return ExitStatus::Error;
    if (report.tensors.empty())
      fail("nothing to scan: no tensor of {0} in {1}", describeScannedTypes(),
           llvm::join(llvm::map_range(options.paths, quote), ", "));
    return llvm::any_of(report.tensors,
                        std::mem_fn(&TensorHealth::hasNonFinite))
               ? ExitStatus::FoundNonFinite
               : ExitStatus::Success;
  }

private:
  void scanFiles(llvm::ArrayRef<FoundFile> files) {
    ProgressBar progress(
        llvm::sum_of(llvm::map_range(files, std::mem_fn(&FoundFile::size))));
    uint64_t done = 0;
    for (const FoundFile &file : files) {
      // This also counts the headers, and what was left out, of earlier files.
      progress.moveTo(done);
      scanFile(file, progress);
      done += file.size;
    }
  }

  /// Goes on past a fault of the file, but not past one of the device.
  void scanFile(const FoundFile &found, ProgressBar &progress) {
    TensorFile file;
    try {
      file = readTensorFile(found.path);
    } catch (const Error &error) {
      omit({found.path, std::nullopt, error.what(), /*isError=*/true});
      return;
    }
    checkPromises(found, file);
    for (const UnreadableTensor &tensor : file.unreadable)
      omit({file.path, tensor.name, file.explain(tensor),
            /*isError=*/tensor.mayHoldFloats});
    if (file.tensors.empty() && file.unreadable.empty())
      omit({file.path, std::nullopt,
            printable(file.path) + ": holds no tensors", /*isError=*/false});

    for (const Tensor &tensor : file.tensors)
      if (std::optional<DType> lacked = meter.findLackedType(tensor.dtype))
        omitForType(file, tensor, *lacked);

    std::vector<TensorHealth> measured = meter.measure(file, progress);
    if (!options.json && !measured.empty())
      printHealthTable(measured);
    llvm::move(measured, std::back_inserter(report.tensors));
  }

  void omitForType(const TensorFile &file, const Tensor &tensor, DType lacked) {
    omit({file.path, tensor.name,
          llvm::formatv("{0}: holds {1}{2}, which a tile machine lacks",
                        file.locate(tensor.name), nameOf(tensor.dtype),
                        lacked == tensor.dtype
                            ? ""
                            : ", whose statistics need " +
                                  std::string(nameOf(lacked))),
          /*isError=*/isFloat(tensor.dtype)});
  }

  /// "numbers", or "f16 or f32" if the device takes only those.
  std::string describeScannedTypes() {
    std::vector<std::string_view> names;
    for (const DTypeInfo &info : dtypes)
      if (!meter.findLackedType(info.dtype))
        names.push_back(info.name);
    return names.size() == dtypes.size() ? "numbers"
                                         : llvm::join(names, " or ");
  }

  void checkPromises(const FoundFile &found, const TensorFile &file) {
    for (const auto &[index, names] : found.promised)
      for (const std::string &name : names)
        if (!file.contains(name))
          omit({file.path, name,
                llvm::formatv("{0}: lacks tensor {1}, which {2} puts there",
                              printable(file.path), quote(name),
                              printable(index)),
                /*isError=*/true});
  }

  void omit(const Omission &omission) {
    if (omission.isError)
      printError(omission.message);
    report.omissions.push_back(omission);
  }

  const ScanOptions &options;
  Launcher launcher;
  HealthMeter meter{launcher, options};
  ScanReport report;
};

} // namespace

ExitStatus scan(const ScanOptions &options) { return Scanner(options).scan(); }

} // namespace tally::cli
