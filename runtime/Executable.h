// The plain data that the compiler hands to the runtime. All scheduling is
// decided by then: the runtime only evaluates these terms and launches.

#ifndef TALLY_RUNTIME_EXECUTABLE_H
#define TALLY_RUNTIME_EXECUTABLE_H

#include "runtime/DType.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tally {

/// Elements in a leaf of the reduction tree.
inline constexpr uint64_t leafSize = 1024;

/// An argument or a result. All tensors of a call have one shape.
struct Parameter {
  std::string name;
  DType dtype = DType::F32;
  bool isTensor = false;
  /// For a scalar argument that may be left out: the bits of its value.
  std::optional<uint64_t> defaultBits;
  /// For a result that is written over a tensor argument: which one.
  std::optional<unsigned> inPlaceOf;
};

struct Signature {
  std::string name;
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
};

/// One step of an expression over unsigned 64-bit words. Terms refer only to
/// earlier terms, by position.
struct Term {
  enum class Kind : uint8_t {
    Constant, ///< The value `a`.

    // Facts of the call.
    Count,           ///< Elements in the tensors that were passed.
    First,           ///< The number of their first element within the row.
    Length,          ///< Elements in the whole row.
    Scratch,         ///< Address of the scratch memory, aligned to 256 bytes.
    StatesIn,        ///< Address of the states to merge.
    StateCount,      ///< How many of them there are.
    StateOut,        ///< Address that receives the merged state.
    ArgumentAddress, ///< Of argument `a`; 0 for a scalar passed by value.
    ArgumentBits,    ///< Of scalar argument `a`, if it is passed by value.
    ResultAddress,   ///< Of result `a`.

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
  std::vector<TermId> arguments;
};

/// Launches that run in order.
struct Plan {
  std::vector<Term> terms;
  /// The plan suits a call only if this is zero. It does not use Scratch.
  TermId guard = 0;
  /// Does not use Scratch either.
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

/// Code for the calls that pass its guard.
struct Variant {
  /// PTX text for CUDA, an ELF object for the CPU.
  std::string code;
  std::vector<std::string> functions;
  Plan whole;
  /// Present if the kernel reduces, and does so in one pass over memory.
  std::optional<PiecePlans> pieces;
};

struct Executable {
  Signature signature;
  /// "cpu", or a CUDA architecture such as "sm_90".
  std::string target;
  /// The fastest first.
  std::vector<Variant> variants;
};

} // namespace tally

#endif // TALLY_RUNTIME_EXECUTABLE_H
