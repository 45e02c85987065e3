#ifndef TALLY_TOOLS_TALLY_ARGUMENTS_H
#define TALLY_TOOLS_TALLY_ARGUMENTS_H

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tally::cli {

/// The words after KERNEL on a command line.
struct Arguments {
  /// A word such as `step=100.npy` is a file if that file exists.
  explicit Arguments(llvm::ArrayRef<std::string> words);

  /// Removes a setting and returns its value.
  std::optional<std::string> take(const std::string &name);

  std::vector<std::string> files;
  std::map<std::string, std::string> settings;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_ARGUMENTS_H
