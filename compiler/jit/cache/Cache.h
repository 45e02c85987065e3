#ifndef TALLY_COMPILER_JIT_CACHE_CACHE_H
#define TALLY_COMPILER_JIT_CACHE_CACHE_H

#include "runtime/Executable.h"

#include <functional>
#include <initializer_list>
#include <string_view>

namespace tally {

/// What `compile` gives, from the cache if it has the answer for these inputs
/// and this build of the compiler. Threads that ask at once share one compile.
Executable getCached(std::initializer_list<std::string_view> inputs,
                     const std::function<Executable()> &compile);

} // namespace tally

#endif // TALLY_COMPILER_JIT_CACHE_CACHE_H
