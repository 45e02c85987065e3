#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_SCALARPROGRAMS_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_SCALARPROGRAMS_H

#include "test/conformance/programs/Corpus.h"

namespace conformance {

/// Maps that between them apply every scalar op at every type. Each takes one
/// to three rows of one type, and has a result for each expression.
const std::vector<Program> &scalarPrograms();

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_SCALARPROGRAMS_H
