#ifndef TALLY_RUNTIME_SPLIT_REDUCENODES_H
#define TALLY_RUNTIME_SPLIT_REDUCENODES_H

#include "runtime/split/Joiner.h"

namespace tally::split {

/// Reduces a rank's elements, in one launch, to nodes that cover them: those of
/// whole leaves, and the single elements of cut ones. Gives each strand's.
std::vector<std::vector<Joiner::Known>> reduceNodes(Joiner &joiner);

} // namespace tally::split

#endif // TALLY_RUNTIME_SPLIT_REDUCENODES_H
