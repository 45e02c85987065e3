#ifndef TALLY_TOOLS_TALLY_FILESEARCH_H
#define TALLY_TOOLS_TALLY_FILESEARCH_H

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tally::cli {

/// A file or a tensor that was not scanned.
struct Omission {
  std::string file;
  std::optional<std::string> tensor;
  /// Names both, and says why.
  std::string message;
  bool isError = false;
};

struct FoundFile {
  std::string path;
  /// Zero for a pipe.
  uint64_t size = 0;
  /// The tensors that a shard index says are in the file, by the index's path.
  std::map<std::string, std::vector<std::string>> promised;
};

struct SearchResult {
  /// Each file once, however many paths lead to it.
  std::vector<FoundFile> files;
  std::vector<Omission> omissions;
};

/// Follows folders, links and shard indexes to the files that `scan` reads.
SearchResult findTensorFiles(llvm::ArrayRef<std::string> paths);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_FILESEARCH_H
