#ifndef TALLY_COMPILER_LIBRARY_LIBRARY_H
#define TALLY_COMPILER_LIBRARY_LIBRARY_H

#include "compiler/library/Reductions.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace tally::library {

/// The types that a library kernel is built for.
struct KernelTypes {
  DType element;
  /// The float type in which statistics and float sums are computed.
  DType accumulator;
};

struct LibraryKernel {
  enum class Elements : uint8_t { Any, Floats };
  enum class Accumulator : uint8_t { Fixed, CanWiden };

  llvm::StringLiteral name;
  void (*build)(KernelBuilder &, KernelTypes);
  Elements elements = Elements::Any;
  Accumulator accumulator = Accumulator::Fixed;
};

llvm::ArrayRef<LibraryKernel> getLibrary();

} // namespace tally::library

#endif // TALLY_COMPILER_LIBRARY_LIBRARY_H
