#ifndef TALLY_COMPILER_JIT_CACHE_DISKCACHE_H
#define TALLY_COMPILER_JIT_CACHE_DISKCACHE_H

#include <cstdint>
#include <optional>
#include <string>

namespace tally {

/// A folder of entries that any number of processes share. Entries hold code
/// that we run, so only what nobody but this user can have written is read.
/// Nothing here fails: an entry is then absent.
struct DiskCache {
  std::optional<std::string> read(const std::string &key) const;

  /// Publishes the entry whole, and drops those unused for longest if the
  /// folder has outgrown its size.
  void write(const std::string &key, const std::string &bytes) const;

  /// Empty for no cache.
  std::string folder;
  uint64_t size = 0;
};

} // namespace tally

#endif // TALLY_COMPILER_JIT_CACHE_DISKCACHE_H
