// What tools and tests may do with a Kernel from the compiler, beyond what its
// users can. These throw an Error for a kernel that was loaded from a file.

#ifndef TALLY_COMPILER_JIT_KERNEL_H
#define TALLY_COMPILER_JIT_KERNEL_H

#include "runtime/Call.h"
#include "runtime/Pieces.h"
#include "runtime/tile/TilePlan.h"
#include "tally/Kernel.h"

namespace tally {

/// The same kernel with a `#tally.schedule<...>` in place of the target's.
Kernel withSchedule(const Kernel &kernel, const std::string &schedule);

/// As Kernel::emit, for any kind of call.
std::string emitVariant(const Kernel &kernel, const std::string &target,
                        Format format, const VariantKey &key);

/// Code for the calls of one form, of any sizes.
Variant compileVariant(const Kernel &kernel, const std::string &target,
                       const RowForm &form);

// For tile machines, which are named as in TileOptions. A kernel with a type
// that they lack is refused.

/// The same kernel, for rows that lie on the tiles like this.
Kernel withMapping(const Kernel &kernel, TileMapping mapping);
/// The program for these rows. Format::Poplar is C++ for the codelets that its
/// plan uses; Llvm and Assembly are the simulator's code.
std::string emitForTiles(const Kernel &kernel, const std::string &machine,
                         const TileRows &rows, Format format);
TilePlan planForTiles(const Kernel &kernel, const std::string &machine,
                      const TileRows &rows);
TileVariant compileForTiles(const Kernel &kernel, const std::string &machine,
                            bool checking);

} // namespace tally

#endif // TALLY_COMPILER_JIT_KERNEL_H
