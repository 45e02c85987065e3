// Compiled code is kept in memory and on disk, for all kernels of the process.
// These settings override the environment's, and empty the part in memory. Any
// thread may change them at any time.

#ifndef TALLY_CACHE_H
#define TALLY_CACHE_H

#include <cstdint>
#include <string>

namespace tally {

/// Where the cache lies on disk, or "" to keep it in memory only. The default
/// is $TALLY_CACHE_DIR, or else `tally` in $XDG_CACHE_HOME or ~/.cache.
void setCacheFolder(const std::string &path);

/// How many bytes the cache may take, or 0 to turn it off. The default is
/// $TALLY_CACHE_SIZE, or else 256 MiB. At most 8 MiB of it are in memory.
void setCacheSize(uint64_t bytes);

} // namespace tally

#endif // TALLY_CACHE_H
