#ifndef TALLY_COMPILER_LIBRARY_LIBRARY_H
#define TALLY_COMPILER_LIBRARY_LIBRARY_H

#include "compiler/builder/KernelBuilder.h"

namespace mlir::tally {

/// The types that a library kernel is built for.
struct KernelTypes {
  DType element;
  /// The float type in which statistics and float sums are computed.
  DType accumulator;
};

/// f32 for floats of 32 bits or fewer, else f64.
DType getDefaultAccumulator(DType element);

struct LibraryKernel {
  enum class Elements : uint8_t { Any, Floats };
  enum class Accumulator : uint8_t { Fixed, CanWiden };

  StringLiteral name;
  void (*build)(KernelBuilder &, KernelTypes);
  Elements elements = Elements::Any;
  Accumulator accumulator = Accumulator::Fixed;
};

ArrayRef<LibraryKernel> getLibrary();

} // namespace mlir::tally

#endif // TALLY_COMPILER_LIBRARY_LIBRARY_H
