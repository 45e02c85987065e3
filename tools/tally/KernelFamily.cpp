#include "tools/tally/KernelFamily.h"

#include "runtime/Numbers.h"
#include "runtime/file/StoredVariants.h"
#include "tools/formats/Files.h"
#include "tools/formats/Mapping.h"
#include "tools/formats/TensorFile.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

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
  auto namesFile = [&] {
    return path.ends_with_insensitive(".mlir") || path.ends_with(".tally") ||
           (llvm::sys::fs::is_regular_file(path) && !hasTensorExtension(path));
  };
  if (!namesFile())
    std::tie(path, name) = path.rsplit(':');
  if (!namesFile())
    fail("{0} is neither a .mlir file nor a library kernel: {1}", quote(word),
         llvm::join(libraryNames, ", "));
  const std::string &file = files.emplace_back(path);
  if (path.ends_with_insensitive(".mlir"))
    fromFile = withOptions(
        Kernel::fromSource(readFile(file).data.str(), file, name.str()));
  else
    loadExecutable(file, name.str());
}

void KernelFamily::loadExecutable(const std::string &path,
                                  const std::string &name) {
  executable = KernelFile::read(path);
  auto names =
      llvm::map_to_vector(executable->kernels(), [](const Kernel &kernel) {
        return kernel.signature().name;
      });
  libraryName = name.empty() && llvm::all_equal(names) ? names.front() : name;
  // With none of that name, this says which kernels there are.
  if (llvm::count(names, libraryName) <= 1)
    fromFile = withOptions(executable->kernel(libraryName));
}

/// An executable's kernels of the chosen name.
std::vector<Kernel> KernelFamily::findStored() const {
  std::vector<Kernel> kernels;
  if (executable)
    for (const Kernel &kernel : executable->kernels())
      if (kernel.signature().name == libraryName)
        kernels.push_back(kernel);
  return kernels;
}

static const StoredVariants &getCode(const Kernel &stored) {
  return static_cast<const StoredVariants &>(sourceOf(stored));
}

bool KernelFamily::takesWholeLists() const {
  return !executable || llvm::any_of(findStored(), [](const Kernel &kernel) {
    return getCode(kernel).hasCodeFor(RowKind::List);
  });
}

DeviceOptions KernelFamily::narrow(DeviceOptions device) const {
  auto runsOnGpus = [](const Kernel &kernel) {
    return getCode(kernel).hasGpuCode();
  };
  if (executable && device.choice == DeviceChoice::Auto &&
      llvm::none_of(findStored(), runsOnGpus))
    device.choice = DeviceChoice::Cpu;
  return device;
}

void KernelFamily::takeAccumulator(Arguments &arguments) {
  if (!isLibrary() || executable)
    return;
  if (std::optional<std::string> name = arguments.take("accumulator"))
    accumulator = withContext("accumulator", [&] { return parseDType(*name); });
}

const Kernel &KernelFamily::forType(DType dtype) {
  if (fromFile)
    return *fromFile;
  if (!fromLibrary.contains(dtype))
    fromLibrary.emplace(
        dtype, withOptions(executable ? executable->kernel(libraryName, dtype)
                                      : Kernel::fromLibrary(libraryName, dtype,
                                                            accumulator)));
  return fromLibrary.at(dtype);
}

const Kernel &KernelFamily::forList(DType dtype) {
  std::optional<DType> narrowest;
  for (const Kernel &kernel : findStored()) {
    const std::vector<Parameter> &arguments = kernel.signature().arguments;
    auto tensor = std::ranges::find_if(arguments, &Parameter::isTensor);
    if (tensor != arguments.end() && isFloat(tensor->dtype) == isFloat(dtype) &&
        holdsAll(tensor->dtype, dtype) &&
        (!narrowest || holdsAll(*narrowest, tensor->dtype)))
      narrowest = tensor->dtype;
  }
  return forType(narrowest.value_or(dtype));
}

Kernel KernelFamily::withOptions(Kernel kernel) const {
  if (!schedule.empty())
    kernel = withSchedule(kernel, schedule);
  return tileMapping ? withMapping(kernel, *tileMapping) : kernel;
}

} // namespace tally::cli
