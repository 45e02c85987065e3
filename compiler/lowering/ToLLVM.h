#ifndef TALLY_COMPILER_LOWERING_TOLLVM_H
#define TALLY_COMPILER_LOWERING_TOLLVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tally {

/// Converts a program's module of worker loops to the LLVM dialect. `patterns`
/// and `target` bring what is particular to the machine.
LogicalResult convertToLLVM(Operation *code, const LLVMTypeConverter &converter,
                            RewritePatternSet patterns,
                            ConversionTarget &target);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_TOLLVM_H
