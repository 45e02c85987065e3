#ifndef TALLY_COMPILER_HOST_HOSTCODE_H
#define TALLY_COMPILER_HOST_HOSTCODE_H

#include "compiler/host/Processor.h"
#include "compiler/lowering/CodeGen.h"

namespace mlir::tally {

FailureOr<std::string> generateHostCode(ProgramOp program, CodeFormat format,
                                        const Processor &processor = getHost());

} // namespace mlir::tally

#endif // TALLY_COMPILER_HOST_HOSTCODE_H
