#ifndef TALLY_TOOLS_TALLY_SIGNALS_H
#define TALLY_TOOLS_TALLY_SIGNALS_H

namespace tally::cli {

/// Makes each signal that a user or a failing disk may cause end in a message,
/// with no partial output. Must come before any thread starts.
void handleSignals();

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_SIGNALS_H
