#ifndef TALLY_COMPILER_HOST_HOSTCODE_H
#define TALLY_COMPILER_HOST_HOSTCODE_H

#include "compiler/lowering/CodeGen.h"

namespace mlir::tally {

/// Bytes in the widest vector register of this machine.
unsigned getHostVectorBytes();

/// How many bytes ahead of a sweep to prefetch on this machine, or 0.
unsigned getHostPrefetchDistance();

/// Generates code for this machine's processor.
FailureOr<std::string> generateHostCode(ProgramOp program, CodeFormat format);

} // namespace mlir::tally

#endif // TALLY_COMPILER_HOST_HOSTCODE_H
