#ifndef TALLY_COMPILER_JIT_CACHE_BUILDID_H
#define TALLY_COMPILER_JIT_CACHE_BUILDID_H

#include <string_view>

namespace tally {

/// The linker's hash of this library, LLVM included. It is read from memory, as
/// an upgrade may have replaced the file. Empty if the note has been removed.
std::string_view getBuildId();

} // namespace tally

#endif // TALLY_COMPILER_JIT_CACHE_BUILDID_H
