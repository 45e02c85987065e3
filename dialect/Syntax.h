// Hand-written pieces of the assembly formats.

#ifndef TALLY_DIALECT_SYNTAX_H
#define TALLY_DIALECT_SYNTAX_H

#include "dialect/Dialect.h"

namespace mlir::tally {

/// Names end up in file names, command lines and generated code.
bool isIdentifier(StringRef name);

/// `[unroll 2, lane 5]`
FailureOr<SmallVector<Role>> parseLayout(AsmParser &parser);
void printLayout(AsmPrinter &printer, ArrayRef<Role> layout);

/// `[[unroll 3], [lane 3, unroll 3]]`
FailureOr<SmallVector<LayoutAttr>> parseLayouts(AsmParser &parser);
void printLayouts(AsmPrinter &printer, ArrayRef<LayoutAttr> layouts);

/// `[dense, strided]`
FailureOr<SmallVector<Stepping>> parseSteppings(AsmParser &parser);
void printSteppings(AsmPrinter &printer, ArrayRef<Stepping> steppings);
/// Checks a kernel's `rows` against its signature.
LogicalResult verifyRows(KernelOp kernel);

/// `(x: tensor<?xi8> unsigned, init: i64 = 0) -> (result: i64)`. With
/// `arguments`, the inputs are named as the values that they define: `%x`.
ParseResult
parseSignature(OpAsmParser &parser, ArrayAttr &inputs, ArrayAttr &outputs,
               SmallVectorImpl<OpAsmParser::Argument> *arguments = nullptr);
void printSignature(OpAsmPrinter &printer, Operation *op, ArrayAttr inputs,
                    ArrayAttr outputs, ValueRange arguments = {});

} // namespace mlir::tally

#endif // TALLY_DIALECT_SYNTAX_H
