// Kernel::launch and Kernel::fetch without a Call. They return false, with
// nothing queued, for whatever binding::bindFlat does not take.

#ifndef TALLY_RUNTIME_PLAINLAUNCH_H
#define TALLY_RUNTIME_PLAINLAUNCH_H

#include "runtime/bind/Flat.h"
#include "tally/Kernel.h"

namespace tally {

bool launchPlain(const Kernel &kernel, Stream &stream,
                 const binding::PlainCall &call);

/// `values` has room for each result that is fetched.
bool fetchPlain(const Kernel &kernel, Stream &stream,
                const binding::PlainCall &call, std::span<Scalar> values);

} // namespace tally

#endif // TALLY_RUNTIME_PLAINLAUNCH_H
