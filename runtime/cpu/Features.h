#ifndef TALLY_RUNTIME_CPU_FEATURES_H
#define TALLY_RUNTIME_CPU_FEATURES_H

#include <string_view>

namespace tally {

/// Whether this processor and its system support a feature, by LLVM's name.
bool hostHasFeature(std::string_view name);

} // namespace tally

#endif // TALLY_RUNTIME_CPU_FEATURES_H
