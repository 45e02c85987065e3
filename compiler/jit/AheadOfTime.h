#ifndef TALLY_COMPILER_JIT_AHEADOFTIME_H
#define TALLY_COMPILER_JIT_AHEADOFTIME_H

#include "runtime/Executable.h"
#include "tally/Kernel.h"

#include <set>

namespace tally {

/// Code for the calls of these forms, but none that the target would not use.
Executable compileExecutable(const Kernel &kernel, const std::string &target,
                             const std::set<RowForm> &forms);

} // namespace tally

#endif // TALLY_COMPILER_JIT_AHEADOFTIME_H
