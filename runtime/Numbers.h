// Conversions of single values on the host, which use no float arithmetic and
// so ignore the thread's rounding and flush modes.

#ifndef TALLY_RUNTIME_NUMBERS_H
#define TALLY_RUNTIME_NUMBERS_H

#include "tally/Call.h"

#include <optional>
#include <string>

namespace tally {

/// Whether this is one of the enumerators, as a caller's cast need not be.
inline bool isKnown(DType dtype) { return size_t(dtype) < dtypes.size(); }

/// Whether every value of `narrow` is a value of `wide`.
bool holdsAll(DType wide, DType narrow);

bool isNegativeOrNaN(Scalar number);

/// The number in another type, if it fits there. An integer type takes the
/// integers in its range, and no float. A float type rounds to nearest even,
/// but not to infinity or to zero.
std::optional<Scalar> fit(Scalar number, DType to);

/// Why `fit` gave nothing: "300 does not fit in u8".
std::string explainMisfit(Scalar number, DType to);

} // namespace tally

#endif // TALLY_RUNTIME_NUMBERS_H
