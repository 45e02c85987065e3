#include "runtime/cpu/Features.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"

bool tally::hostHasFeature(std::string_view name) {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features.lookup(name);
}
