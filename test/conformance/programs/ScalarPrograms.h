#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_SCALARPROGRAMS_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_SCALARPROGRAMS_H

#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/ScalarOps.h"

namespace conformance {

/// Maps that between them apply every scalar op at every type. Each takes one
/// to three rows of one type, and has a result for each expression. Casts
/// lead only to `castTypes`.
std::vector<Program> scalarPrograms(Types castTypes);

/// Maps over one row that apply each binary op to an element and itself, or to
/// an element and a constant: x - x, x + 0, 0 * x and others that tempt a
/// folder.
const std::vector<Program> &identityPrograms();

/// Maps of short sequences that a back end is apt to replace with one
/// instruction which differs at the edges. Each sequence has a row of its own,
/// since a second use of a value can hold the replacement back.
const std::vector<Program> &idiomPrograms();

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_SCALARPROGRAMS_H
