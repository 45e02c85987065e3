#ifndef TALLY_TOOLS_TALLY_RESULTVIEWS_H
#define TALLY_TOOLS_TALLY_RESULTVIEWS_H

#include "tally/Call.h"
#include "tally/Signature.h"

namespace tally::cli {

/// Gives a call that has only arguments the results that they ask for, with no
/// memory yet. With `keepsMemberTypes`, a member of a list has the type of the
/// first argument's member, and not the kernel's.
void addResults(const Signature &signature, Call &call, bool keepsMemberTypes);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_RESULTVIEWS_H
