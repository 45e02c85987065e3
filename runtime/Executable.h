// The plain data that the compiler hands to the runtime. All scheduling is
// decided by then: the runtime only evaluates these terms and launches.

#ifndef TALLY_RUNTIME_EXECUTABLE_H
#define TALLY_RUNTIME_EXECUTABLE_H

#include "runtime/RowForm.h"
#include "tally/Signature.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tally {

/// Elements in a leaf of the reduction tree.
inline constexpr uint64_t leafSize = 1024;

/// One step of an expression over unsigned 64-bit words. Terms refer only to
/// earlier terms, by position.
struct Term {
  enum class Kind : uint8_t {
    Constant, ///< The value `a`.

    // Facts of the call.
    Count,           ///< BoundCall::count.
    First,           ///< The number of their first element within the row.
    Length,          ///< Elements in the whole row.
    Scratch,         ///< Address of the scratch memory, aligned to 256 bytes.
    StatesIn,        ///< Address of the states to merge.
    StateCount,      ///< How many of them there are.
    StateOut,        ///< Address that receives the merged state.
    Rows,            ///< BoundCall::rows.
    Offsets,         ///< BoundCall::offsets.
    Table,           ///< Address of BoundCall::table on the device.
    Status,          ///< Address of a word that code sets if offsets are wrong.
    ArgumentAddress, ///< Of argument `a`; 0 for a scalar passed by value.
    ArgumentBits,    ///< Of scalar argument `a`, if it is passed by value.
    ResultAddress,   ///< Of result `a`.
    Extent,          ///< Position `a` of BoundCall::extents.
    Stride,          ///< Position `a` of BoundCall::strides.
    /// Address of as many bytes as term `a` says, which no overlapping work
    /// shares. They are zero when the plan starts, and it must leave them so.
    Relay,

    // Of terms `a` and `b`.
    Add,
    Mul,
    CeilDiv,
    Max,
    And,
    Or,

    CeilPowerOfTwo, ///< The least power of two that is at least term `a`.
  };
  Kind kind = Kind::Constant;
  uint64_t a = 0;
  uint64_t b = 0;
};

using TermId = uint32_t;

/// Runs `groups` instances of a function, if that is more than zero. On CUDA a
/// group is a block, and each argument is a 64-bit kernel parameter. On the CPU
/// the function is `void(const uint64_t *arguments, uint64_t group)`.
struct Launch {
  unsigned function = 0; ///< A position in Variant::functions.
  unsigned threadsPerGroup = 1;
  TermId groups = 0;
  /// At most `mostLaunchArguments`.
  std::vector<TermId> arguments;
  /// On sm_90 and later it may start before the plan's previous launch has
  /// ended, and its code waits for that launch itself. For the plan's first
  /// launch, that is whatever kernel comes before it on the stream.
  bool overlapsPrevious = false;
};

/// CUDA passes 4 KiB of parameters to a kernel.
inline constexpr size_t mostLaunchArguments = 512;

/// Launches that run in order. With one row, each scalar result is stored once,
/// after all that it depends on was read: a host may be watching for it.
struct Plan {
  std::vector<Term> terms;
  /// The plan suits a call only if this is zero. It uses none of Scratch,
  /// Table, Status and Relay.
  TermId guard = 0;
  /// Nor does this, nor the size of a Relay.
  TermId scratchBytes = 0;
  std::vector<Launch> launches;
};

/// Plans for reducing a row piece by piece. A state is an opaque record of
/// `stateBytes` bytes that is the same on every device.
struct PiecePlans {
  unsigned stateBytes = 0;
  /// Writes the tensor results of one aligned subtree of the row, and its state
  /// to StateOut.
  Plan subtree;
  /// Joins StatesIn as neighbouring leaves are joined, into StateOut.
  Plan merge;
  /// Joins StatesIn likewise, then `init`, and writes the scalar results.
  Plan finish;
};

/// Code for the calls of one form that pass its guard.
struct Variant {
  RowForm form;
  /// PTX text for CUDA, an ELF object for the CPU.
  std::string code;
  std::vector<std::string> functions;
  Plan whole;
  /// Present if the kernel reduces, and does so in one pass over memory.
  std::optional<PiecePlans> pieces;
  /// How often `whole` goes over the tensors.
  unsigned passes = 1;
};

struct Executable {
  Signature signature;
  /// "cpu", or a CUDA architecture such as "sm_90".
  std::string target;
  /// The CPU features that the code needs, by LLVM's names.
  std::vector<std::string> features;
  /// MLIR text.
  std::string source;
  /// The fastest first.
  std::vector<Variant> variants;
};

} // namespace tally

#endif // TALLY_RUNTIME_EXECUTABLE_H
