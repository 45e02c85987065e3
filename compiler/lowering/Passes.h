#ifndef TALLY_COMPILER_LOWERING_PASSES_H
#define TALLY_COMPILER_LOWERING_PASSES_H

#include "runtime/RowForm.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tally {

using ::tally::Alignment;

inline llvm::cl::ValuesClass alignmentNames() {
  return llvm::cl::values(
      clEnumValN(Alignment::Vector, "vector", "Tensors start at 16 bytes"),
      clEnumValN(Alignment::Element, "element", "Elements are aligned"),
      clEnumValN(Alignment::Byte, "byte", "Nothing is aligned"));
}

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/lowering/Passes.h.inc"

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_PASSES_H
