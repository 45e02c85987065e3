#include "tools/formats/ScalarText.h"
#include "tools/formats/TensorFile.h"
#include "tools/formats/Text.h"
#include "tools/tally/KernelFamily.h"
#include "tools/tally/ScanReport.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally::formats;

namespace tally::cli {

static bool tilesHave(DType dtype) {
  return dtype != DType::F64 && dtype != DType::BF16;
}

namespace {

class Scanner {
public:
  explicit Scanner(const ScanOptions &options)
      : options(options), launcher(options.device) {}

  ExitStatus scan() {
    SearchResult found = findTensorFiles(options.paths);
    for (const Omission &omission : found.omissions)
      omit(omission);
    for (const FoundFile &file : found.files)
      scanFile(file);

    if (options.json)
      printScanJson(report, launcher);
    else
      printScanSummary(report, launcher);

    if (llvm::any_of(report.omissions, std::mem_fn(&Omission::isError)))
      return ExitStatus::Error;
    if (report.tensors.empty())
      fail("nothing to scan: no tensor of {0} in {1}",
           isOnTiles() ? "f16 or f32" : "numbers",
           llvm::join(llvm::map_range(options.paths, quote), ", "));
    return llvm::any_of(report.tensors,
                        std::mem_fn(&TensorHealth::hasNonFinite))
               ? ExitStatus::FoundNonFinite
               : ExitStatus::Success;
  }

private:
  bool isOnTiles() const { return options.device.choice == DeviceChoice::Tile; }

  /// Goes on past a fault of the file, but not past one of the device.
  void scanFile(const FoundFile &found) {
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

    size_t earlier = report.tensors.size();
    for (const Tensor &tensor : file.tensors)
      scanTensor(file, tensor);
    if (!options.json && report.tensors.size() > earlier)
      printHealthTable(llvm::ArrayRef(report.tensors).drop_front(earlier));
  }

  void scanTensor(const TensorFile &file, const Tensor &tensor) {
    std::string place = file.locate(tensor.name);
    if (std::optional<DType> lacked = typeLackedFor(tensor.dtype))
      omit({file.path, tensor.name,
            llvm::formatv("{0}: holds {1}{2}, which a tile machine lacks",
                          place, nameOf(tensor.dtype),
                          lacked == tensor.dtype
                              ? ""
                              : ", whose statistics need " +
                                    std::string(nameOf(*lacked))),
            /*isError=*/isFloat(tensor.dtype)});
    else
      report.tensors.push_back(
          withContext(place, [&] { return measure(file, tensor); }));
  }

  /// The first type among the statistics' arguments and results that the device
  /// does not have.
  std::optional<DType> typeLackedFor(DType dtype) {
    if (!isOnTiles())
      return std::nullopt;
    const Signature &signature = health.forType(dtype).signature();
    for (const Parameter &parameter :
         llvm::concat<const Parameter>(signature.arguments, signature.results))
      if (!tilesHave(parameter.dtype))
        return parameter.dtype;
    return std::nullopt;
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

  TensorHealth measure(const TensorFile &file, const Tensor &tensor) {
    TensorHealth result{file.path, tensor.name, tensor.dtype, tensor.shape, {}};
    for (const Tensor &field : launcher.reduce(health.forType(tensor.dtype),
                                               tensor, options.pieceBytes))
      result.fields.emplace_back(field.name, elementOf(field, 0));
    return result;
  }

  void omit(const Omission &omission) {
    if (omission.isError)
      printError(omission.message);
    report.omissions.push_back(omission);
  }

  const ScanOptions &options;
  Launcher launcher;
  KernelFamily health{{.kernel = "health"}};
  ScanReport report;
};

} // namespace

ExitStatus scan(const ScanOptions &options) { return Scanner(options).scan(); }

} // namespace tally::cli
