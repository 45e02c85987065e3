// Reducing a flat call piece by piece gives the bits of one launch: see
// LoadedVariant. Merging and finishing take the call of any piece.

#ifndef TALLY_RUNTIME_PIECES_H
#define TALLY_RUNTIME_PIECES_H

#include "runtime/PartialState.h"
#include "tally/Kernel.h"

namespace tally {

PartialState reducePiece(const Kernel &kernel, Stream &stream, const Call &call,
                         Piece piece);
PartialState mergePieces(const Kernel &kernel, Stream &stream, const Call &call,
                         PartialState lower, const PartialState &upper);
void finishPieces(const Kernel &kernel, Stream &stream, const Call &call,
                  const PartialState &row);

} // namespace tally

#endif // TALLY_RUNTIME_PIECES_H
