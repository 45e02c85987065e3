#include "tools/tally/KernelFamily.h"

#include "tools/formats/Files.h"
#include "tools/formats/Mapping.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally::formats;

namespace tally::cli {

KernelFamily::KernelFamily(const KernelOptions &options)
    : schedule(options.schedule) {
  if (options.mapping)
    tileMapping = readMapping(files.emplace_back(*options.mapping));

  const std::string &word = options.kernel;
  std::vector<std::string> libraryNames = Kernel::libraryNames();
  if (llvm::is_contained(libraryNames, word)) {
    libraryName = word;
    return;
  }

  llvm::StringRef path = word, name;
  if (!path.ends_with_insensitive(".mlir"))
    std::tie(path, name) = path.rsplit(':');
  if (!path.ends_with_insensitive(".mlir"))
    fail("{0} is neither a .mlir file nor a library kernel: {1}", quote(word),
         llvm::join(libraryNames, ", "));
  const std::string &file = files.emplace_back(path);
  fromFile = withOptions(
      Kernel::fromSource(readFile(file).data.str(), file, name.str()));
}

void KernelFamily::takeAccumulator(Arguments &arguments) {
  if (!isLibrary())
    return;
  if (std::optional<std::string> name = arguments.take("accumulator"))
    accumulator = withContext("accumulator", [&] { return parseDType(*name); });
}

const Kernel &KernelFamily::forType(DType dtype) {
  if (fromFile)
    return *fromFile;
  if (!fromLibrary.contains(dtype))
    fromLibrary.emplace(dtype, withOptions(Kernel::fromLibrary(
                                   libraryName, dtype, accumulator)));
  return fromLibrary.at(dtype);
}

Kernel KernelFamily::withOptions(Kernel kernel) const {
  if (!schedule.empty())
    kernel = withSchedule(kernel, schedule);
  return tileMapping ? withMapping(kernel, *tileMapping) : kernel;
}

} // namespace tally::cli
