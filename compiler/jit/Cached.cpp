#include "compiler/jit/Cached.h"

#include "compiler/host/Processor.h"
#include "compiler/jit/cache/Cache.h"
#include "runtime/Device.h"
#include "runtime/file/ExecutableFile.h"

#include "llvm/Support/FormatVariadic.h"

using namespace tally;

static Executable toEntry(KernelSource source) {
  Executable entry;
  entry.signature = std::move(source.signature);
  entry.source = std::move(source.text);
  return entry;
}

KernelSource tally::parseKernelCached(const std::string &text,
                                      const std::string &fileName,
                                      const std::string &name) {
  Executable entry = getCached({"signature", text, name}, [&] {
    return toEntry(parseKernel(text, fileName, name));
  });
  // Linalg has become other text, with other line numbers.
  std::string shownName =
      fileName + (entry.source == text ? "" : " (converted)");
  return {std::move(entry.source), shownName, std::move(entry.signature)};
}

KernelSource tally::buildLibraryKernelCached(const std::string &name,
                                             DType dtype,
                                             std::optional<DType> accumulator) {
  std::string_view widened = accumulator ? nameOf(*accumulator) : "";
  Executable entry = getCached({"library", name, nameOf(dtype), widened}, [&] {
    return toEntry(buildLibraryKernel(name, dtype, accumulator));
  });
  return {std::move(entry.source), name, std::move(entry.signature)};
}

Variant tally::compileVariantCached(const KernelSource &source,
                                    const CompileOptions &options,
                                    Device *device) {
  // These fail to compile when a field is added, which the key must then have.
  const auto &[target, form, sizes, schedule, mapping] = options;
  const auto &[lengthBits, rowBits, columnBits, moreColumns] = sizes;
  std::string numbers =
      llvm::formatv("{0} {1} {2} {3} {4}", lengthBits, rowBits, columnBits,
                    moreColumns, mapping.size());
  const auto *processor = mlir::tally::findProcessor(target);
  std::string machine = processor ? processor->describe() : "";

  auto compile = [&] {
    std::future<void> ready;
    if (device)
      ready = DeviceImpl::of(*device).expectLoad(
          std::hash<std::string>()(source.text));
    Executable compiled;
    compiled.signature = source.signature;
    compiled.target = options.target;
    compiled.variants = {compileVariant(source, options)};
    return compiled;
  };
  Executable entry =
      getCached({"variant", source.text, source.signature.name, target, machine,
                 encodeForm(form), numbers, schedule},
                compile);
  return std::move(entry.variants.front());
}
