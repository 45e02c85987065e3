// The file that ahead-of-time compilation and the cache write. Its format is
// described in docs/deployment.md.

#ifndef TALLY_RUNTIME_FILE_EXECUTABLEFILE_H
#define TALLY_RUNTIME_FILE_EXECUTABLEFILE_H

#include "runtime/Executable.h"

#include <string_view>

namespace tally {

/// The version that this release writes. It reads all up to this.
inline constexpr uint32_t executableFileVersion = 1;

struct ExecutableFile {
  /// The release that wrote the file, or the key of a cache entry.
  std::string origin;
  /// One for each kernel and target.
  std::vector<Executable> executables;
};

std::string encodeExecutableFile(const ExecutableFile &file);

/// All of a form, as a file has it.
std::string encodeForm(const RowForm &form);

/// Throws an Error if the bytes are cut short, damaged or too new, or if the
/// runtime could not follow them safely. The message goes on from a file's
/// name.
ExecutableFile decodeExecutableFile(std::string_view bytes);

/// Whether the bytes start as such a file does.
bool isExecutableFile(std::string_view bytes);

/// The type of the first tensor argument, which tells kernels of one name
/// apart.
DType elementTypeOf(const Signature &signature);

/// "sum (f32)".
std::string describeKernel(const Signature &signature);

} // namespace tally

#endif // TALLY_RUNTIME_FILE_EXECUTABLEFILE_H
