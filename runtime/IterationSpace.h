// Calls of a kernel whose signature has an IterationSpace.

#ifndef TALLY_RUNTIME_ITERATIONSPACE_H
#define TALLY_RUNTIME_ITERATIONSPACE_H

#include "tally/Call.h"
#include "tally/Signature.h"

namespace tally {

/// Throws an Error if the signature has a space that does not fit it. The
/// functions below rely on this.
void checkSpace(const Signature &signature);

/// Whether such a kernel takes these elements for a parameter. Its integers are
/// signless, so it takes both kinds.
bool takesInSpace(const Parameter &parameter, DType dtype);

/// The shape of one result, for the call's arguments.
std::vector<uint64_t> resultShapeInSpace(const Signature &signature,
                                         const Call &call, size_t result);

/// The same call as any other kernel would take it: each view has the space's
/// axes, and the rows and extents are spelled out. Throws an Error that names
/// an operand of the wrong rank or extent.
Call placeInSpace(const Signature &signature, const Call &call);

} // namespace tally

#endif // TALLY_RUNTIME_ITERATIONSPACE_H
