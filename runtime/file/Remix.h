// Code for lists of several mixes of types also serves lists with fewer.

#ifndef TALLY_RUNTIME_FILE_REMIX_H
#define TALLY_RUNTIME_FILE_REMIX_H

#include "runtime/PlanRunner.h"

namespace tally {

/// Whether code for the first form can run a call of the second, with the help
/// of `loadRemixed`.
bool suitsRemixed(const Signature &signature, const RowForm &code,
                  const RowForm &call);

/// As loadRunner, for calls of a form that the variant suits so.
std::unique_ptr<PlanRunner> loadRemixed(Device &device,
                                        const Signature &signature,
                                        const Variant &variant,
                                        const RowForm &form);

} // namespace tally

#endif // TALLY_RUNTIME_FILE_REMIX_H
