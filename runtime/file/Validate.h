#ifndef TALLY_RUNTIME_FILE_VALIDATE_H
#define TALLY_RUNTIME_FILE_VALIDATE_H

#include "runtime/file/ExecutableFile.h"

namespace tally {

/// Throws an Error unless every name, position and size is one that the runtime
/// can follow. The code itself is trusted, as a shared library's is.
void validate(const ExecutableFile &file);

/// Throws an Error if no call of the kernel has this form.
void validate(const RowForm &form, const Signature &signature);

/// The number in a target such as "sm_90".
std::optional<unsigned> architectureOf(std::string_view target);

} // namespace tally

#endif // TALLY_RUNTIME_FILE_VALIDATE_H
