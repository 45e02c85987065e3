#include "compiler/host/Processor.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <map>

using namespace mlir::tally;

unsigned Processor::getVectorBytes() const {
  return llvm::is_contained(features, "avx512bw") ? 64 : 32;
}

/// A core does best with several streams to follow, and with no reads of what
/// is too large for its cache and will only be written. Intel's prefetcher
/// stops at each page, so we ask for the next. On AMD's Zen, near prefetches
/// help short rows and stores past the cache, and on Zen 2 most other sweeps.
/// Zen 4 reads fastest in order and in short trips; Zen 5, a page ahead.
MemoryHabits mlir::tally::getMemoryHabits(std::string_view name) {
  constexpr MemoryHabit nextPage = {.prefetch = 4096};
  constexpr unsigned pastTheCache = 32 << 20;
  if (!name.starts_with("znver"))
    return {.anyOrder = {.prefetch = 1024, .streams = 8},
            .lightTree = {.prefetch = 512, .streams = 8},
            .heavyTree = nextPage,
            .inPlace = {.prefetch = 2048, .streams = 4},
            .apart = {.prefetch = 1024, .streams = 8, .bypass = pastTheCache},
            .manyRows = nextPage,
            .other = nextPage};
  if (name >= "znver5")
    return {.anyOrder = nextPage,
            .lightTree = nextPage,
            .heavyTree = nextPage,
            .inPlace = nextPage,
            .apart = {.streams = 4, .bypass = pastTheCache},
            .manyRows = nextPage,
            .other = nextPage};
  if (name == "znver4")
    return {.anyOrder = {.tripBytes = 256},
            .lightTree = {.tripBytes = 256},
            .heavyTree = {.tripBytes = 512},
            .inPlace = {},
            .apart = {.prefetch = 768, .bypass = pastTheCache, .tripBytes = 64},
            .manyRows = {.prefetch = 1024},
            .other = {}};
  bool isEarly = name == "znver1" || name == "znver2";
  return {.anyOrder = {.streams = isEarly ? 8U : 4U},
          .lightTree = {.prefetch = isEarly ? 0U : 256U, .streams = 4},
          .heavyTree = nextPage,
          .inPlace = {.streams = 4},
          .apart = {.prefetch = isEarly ? 512U : 1024U,
                    .streams = isEarly ? 8U : 4U,
                    .bypass = pastTheCache},
          .manyRows = {.prefetch = 1024},
          .other = {.prefetch = isEarly ? 1024U : 0U}};
}

std::string Processor::describe() const { return name + " " + featureFlags; }

/// Each feature that can be detected, and whether the host has it. Asked once:
/// CPUID is slow in a virtual machine.
static const std::map<std::string, bool> &getHostFeatures() {
  static const auto features = [] {
    std::map<std::string, bool> sorted;
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      sorted.emplace(feature.getKey(), feature.getValue());
    return sorted;
  }();
  return features;
}

const Processor &mlir::tally::getHost() {
  static const Processor host = [] {
    std::vector<std::string> features;
    llvm::SubtargetFeatures flags;
    for (const auto &[feature, isPresent] : getHostFeatures()) {
      flags.AddFeature(feature, isPresent);
      if (isPresent)
        features.push_back(feature);
    }
    return Processor{llvm::sys::getHostCPUName().str(), features,
                     flags.getString()};
  }();
  return host;
}

static Processor makeLevel(llvm::StringRef name) {
  llvm::SmallVector<llvm::StringRef> implied;
  llvm::X86::getFeaturesForCPU(name, implied);
  std::vector<std::string> features;
  for (const std::string &feature : llvm::make_first_range(getHostFeatures()))
    if (llvm::is_contained(implied, feature))
      features.push_back(feature);
  return {name.str(), features, ""};
}

const Processor *mlir::tally::findProcessor(std::string_view target) {
  if (target == "cpu")
    return &getHost();
  if (!target.starts_with("x86-64"))
    return nullptr;
  // Lower levels would call a library for f16 and for fused multiply-adds.
  static const Processor levels[] = {makeLevel("x86-64-v3"),
                                     makeLevel("x86-64-v4")};
  const Processor *found = llvm::find_if(
      levels, [&](const Processor &level) { return level.name == target; });
  return found == std::end(levels) ? nullptr : found;
}
