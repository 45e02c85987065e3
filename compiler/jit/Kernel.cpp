#include "compiler/jit/Kernel.h"
#include "compiler/jit/Cached.h"
#include "compiler/jit/Split.h"
#include "runtime/VariantSource.h"
#include "runtime/tile/TileDevice.h"

#include <mutex>

using namespace tally;

namespace {

/// Compiles each variant when it is asked for.
class Compiler final : public VariantSource {
public:
  explicit Compiler(KernelSource source, std::string schedule = "",
                    TileMapping mapping = {})
      : source(std::move(source)), schedule(std::move(schedule)),
        mapping(std::move(mapping)) {}

  static const Compiler &of(const Kernel &kernel) {
    const auto *compiler = dynamic_cast<const Compiler *>(&sourceOf(kernel));
    if (!compiler)
      throw Error(kernel.signature().name +
                  ": was loaded from a file, and cannot be compiled again");
    return *compiler;
  }

  const Signature &signature() const override { return source.signature; }
  const std::string &text() const override { return source.text; }

  std::unique_ptr<PlanRunner> load(Device &device, const VariantKey &key,
                                   const BoundCall &) const override {
    CompileOptions options = getOptions(device.target(), key);
    if (const TileOptions *tiles = tileOptionsOf(device))
      return loadRunner(device,
                        compileTileVariant(source, options, tiles->checking));
    return loadRunner(device, compileVariantCached(source, options, &device));
  }

  std::string emit(const std::string &target, const VariantKey &key,
                   const BoundCall &, Format format) const override {
    if (target.starts_with("ipu"))
      return compileCodeletsToText(source, getOptions(target, key), format);
    return compileToText(source, getOptions(target, key), format);
  }

  const SplitKernel &split() const override {
    std::lock_guard lock(splitMutex);
    if (!parts)
      parts = splitSource(source);
    return *parts;
  }

  CompileOptions getOptions(const std::string &target,
                            const VariantKey &key = {}) const {
    return {target, key.form, key.sizes, schedule, mapping};
  }

  const KernelSource source;
  const std::string schedule;
  const TileMapping mapping;

private:
  mutable std::mutex splitMutex;
  mutable std::optional<SplitKernel> parts;
};

} // namespace

Kernel tally::makeJitKernel(KernelSource source) {
  return makeKernel(std::make_unique<Compiler>(std::move(source)));
}

Kernel Kernel::fromSource(const std::string &text, const std::string &fileName,
                          const std::string &name) {
  return makeJitKernel(parseKernelCached(text, fileName, name));
}

Kernel Kernel::fromLibrary(const std::string &name, DType dtype,
                           std::optional<DType> accumulator) {
  return makeJitKernel(buildLibraryKernelCached(name, dtype, accumulator));
}

Kernel tally::withSchedule(const Kernel &kernel, const std::string &schedule) {
  const Compiler &compiler = Compiler::of(kernel);
  return makeKernel(
      std::make_unique<Compiler>(compiler.source, schedule, compiler.mapping));
}

Kernel tally::withMapping(const Kernel &kernel, TileMapping mapping) {
  // A mapping of no tiles covers an empty row; it does not leave the choice
  // open.
  if (mapping.empty())
    mapping.emplace_back();
  const Compiler &compiler = Compiler::of(kernel);
  return makeKernel(std::make_unique<Compiler>(
      compiler.source, compiler.schedule, std::move(mapping)));
}

std::string tally::emitVariant(const Kernel &kernel, const std::string &target,
                               Format format, const VariantKey &key) {
  return Compiler::of(kernel).emit(target, key, {}, format);
}

Variant tally::compileVariant(const Kernel &kernel, const std::string &target,
                              const RowForm &form) {
  const Compiler &compiler = Compiler::of(kernel);
  return compileVariant(compiler.source, compiler.getOptions(target, {form}));
}

std::string tally::emitForTiles(const Kernel &kernel,
                                const std::string &machine,
                                const TileRows &rows, Format format) {
  const Compiler &compiler = Compiler::of(kernel);
  return compileTilesToText(compiler.source, compiler.getOptions(machine), rows,
                            format);
}

TilePlan tally::planForTiles(const Kernel &kernel, const std::string &machine,
                             const TileRows &rows) {
  const Compiler &compiler = Compiler::of(kernel);
  return compileTilePlan(compiler.source, compiler.getOptions(machine), rows);
}

TileVariant tally::compileForTiles(const Kernel &kernel,
                                   const std::string &machine, bool checking) {
  const Compiler &compiler = Compiler::of(kernel);
  return compileTileVariant(compiler.source, compiler.getOptions(machine),
                            checking);
}
