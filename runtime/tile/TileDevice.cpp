#include "runtime/tile/TileDevice.h"

#include "runtime/PlanRunner.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cpu/CpuModule.h"
#include "runtime/tile/HostLink.h"
#include "runtime/tile/Simulator.h"
#include "tally/Error.h"

namespace tally {
namespace {

/// Its buffers and streams are the CPU's, and the caller's thread simulates.
class TileDevice final : public CpuDevice {
public:
  explicit TileDevice(TileOptions options)
      : CpuDevice(/*threads=*/1), options(std::move(options)) {}

  std::string description() const override {
    return "simulated " + options.machine;
  }
  const std::string &target() const override { return options.machine; }

  std::unique_ptr<Module> load(const Variant &) override {
    throw Error("cannot load code for the CPU or a GPU on " + description());
  }

  /// Rows that each have their own results run the same codelets, unless their
  /// types differ.
  void generalize(VariantKey &key) const override {
    RowForm &form = key.form;
    bool isPlain = form.kind != RowKind::List && form.mixes.empty();
    key = {{.kind = isPlain ? RowKind::Grid : form.kind,
            .rowRank = std::min(form.rowRank, 1U),
            .mixes = std::move(form.mixes)}};
  }

  const TileOptions options;
};

class TileRunner final : public PlanRunner {
public:
  TileRunner(const TileOptions &options, TileVariant variant)
      : options(options), variant(std::move(variant)),
        module(this->variant.code, this->variant.functions) {
    for (size_t i = 0; i < this->variant.functions.size(); ++i)
      codelets.push_back(module.function<CodeletFunction>(i));
  }

  unsigned stateBytes() const override { return variant.stateBytes; }

  Cost costOf(const BoundCall &) const override { return {variant.passes, 0}; }

  void run(Stream &stream, const Signature &signature, PlanKind kind,
           const BoundCall &call, PlanFacts facts) const override {
    bool readsRows = kind == PlanKind::Whole || kind == PlanKind::Subtree;
    HostLink link(signature, call);
    TilePlan plan = variant.plan(kind, readsRows ? link.getRows()
                                                 : TileRows(facts.stateCount));
    HostSide host{
        .kernelName = signature.name,
        .findOperand = std::bind_front(&HostLink::find, &link),
        .statesIn = {facts.statesIn, facts.stateCount * stateBytes()},
        .stateOut = {facts.stateOut, facts.stateOut ? stateBytes() : 0},
        .first = facts.first,
        .length = facts.length};

    std::lock_guard turn(static_cast<CpuStream &>(stream).mutex());
    simulate(stream.device(), options, plan, codelets, host);
  }

private:
  const TileOptions &options;
  TileVariant variant;
  CpuModule module;
  std::vector<CodeletFunction> codelets;
};

} // namespace

std::shared_ptr<Device> openTile(TileOptions options) {
  return std::make_shared<TileDevice>(std::move(options));
}

const TileOptions *tileOptionsOf(const Device &device) {
  const auto *tiles = dynamic_cast<const TileDevice *>(&device);
  return tiles ? &tiles->options : nullptr;
}

std::unique_ptr<PlanRunner> loadRunner(Device &device, TileVariant variant) {
  const TileOptions *options = tileOptionsOf(device);
  if (!options)
    throw Error("cannot load a tile program on " + device.description());
  return std::make_unique<TileRunner>(*options, std::move(variant));
}

} // namespace tally
