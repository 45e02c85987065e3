#ifndef TALLY_COMPILER_JIT_KERNEL_H
#define TALLY_COMPILER_JIT_KERNEL_H

#include "compiler/lowering/Alignment.h"
#include "runtime/Call.h"
#include "runtime/PartialState.h"
#include "runtime/tile/TilePlan.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tally {

/// A level at which to print a compiled kernel.
enum class Format : uint8_t {
  Mlir,     ///< The last MLIR, in the target's dialects.
  Llvm,     ///< Optimised LLVM IR.
  Assembly, ///< PTX, or the host's assembly.
  Poplar,   ///< Codelet source, for tile machines only.
};

/// A verified kernel that compiles itself on first use, once for each device
/// and alignment. Copies share the code, and any thread may call them. Every
/// failure is an Error.
class Kernel {
public:
  /// Parses MLIR text. `name` picks a kernel if the text holds several.
  static Kernel fromSource(const std::string &text, const std::string &fileName,
                           const std::string &name = "");

  /// A library kernel for one element type. `accumulator` widens the type in
  /// which a float reduction accumulates and returns.
  static Kernel fromLibrary(const std::string &name, DType dtype,
                            std::optional<DType> accumulator = std::nullopt);
  static std::vector<std::string> libraryNames();
  static bool libraryHas(const std::string &name, DType dtype);

  /// The same kernel with a `#tally.schedule<...>` in place of the target's.
  Kernel withSchedule(const std::string &schedule) const;

  const Signature &signature() const;

  /// MLIR text that `fromSource` reads back.
  const std::string &source() const;

  /// `target` is "cpu" or a CUDA architecture such as "sm_90".
  std::string emit(const std::string &target, Format format,
                   Alignment alignment = Alignment::Vector) const;

  // For tile machines, which are named as in TileOptions. A kernel with a type
  // that they lack is refused.

  /// The same kernel, for rows that lie on the tiles like this.
  Kernel withMapping(TileMapping mapping) const;
  /// The program for a row of `length` elements. Format::Poplar is C++ for the
  /// codelets that its plan uses; Llvm and Assembly are the simulator's code.
  std::string emitForTiles(const std::string &machine, uint64_t length,
                           Format format) const;
  TilePlan planForTiles(const std::string &machine, uint64_t length) const;
  TileVariant compileForTiles(const std::string &machine, bool checking) const;

  /// Checks the call and queues it.
  void launch(Stream &stream, const Call &call) const;

  /// Reducing a row piece by piece gives the bits of one launch: see
  /// LoadedVariant. `merge` and `finish` take the call of any piece.
  PartialState reducePiece(Stream &stream, const Call &call, Piece piece) const;
  PartialState merge(Stream &stream, const Call &call, PartialState lower,
                     const PartialState &upper) const;
  void finish(Stream &stream, const Call &call, const PartialState &row) const;

private:
  class Impl;
  explicit Kernel(std::shared_ptr<Impl> impl);

  std::shared_ptr<Impl> impl;
};

} // namespace tally

#endif // TALLY_COMPILER_JIT_KERNEL_H
