#ifndef TALLY_TEST_CONFORMANCE_INTERPRETER_ARITHMETIC_H
#define TALLY_TEST_CONFORMANCE_INTERPRETER_ARITHMETIC_H

#include "mlir/IR/Operation.h"

namespace conformance {

/// The bits that a scalar op gives for the bits of its operands.
uint64_t compute(mlir::Operation *op, llvm::ArrayRef<uint64_t> operands);

/// The bits of an integer or float constant.
uint64_t bitsOf(mlir::Attribute constant);

llvm::APFloat toFloat(mlir::Type type, uint64_t bits);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_INTERPRETER_ARITHMETIC_H
