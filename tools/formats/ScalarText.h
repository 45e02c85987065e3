// Scalars as people and scripts write and read them.

#ifndef TALLY_TOOLS_FORMATS_SCALARTEXT_H
#define TALLY_TOOLS_FORMATS_SCALARTEXT_H

#include "tally/Call.h"
#include "tools/formats/Tensor.h"

namespace tally::formats {

/// By its position in memory.
Scalar elementOf(const Tensor &tensor, uint64_t index);

/// Rounds a decimal number once. Throws if it is out of the type's range, or
/// is not zero but would round to it.
Scalar parseScalar(llvm::StringRef text, DType dtype);

/// Text that `parseScalar` reads back to the same value.
std::string formatScalar(Scalar scalar);

/// A JSON value. A reader that takes numbers as f64 gets each float exactly.
std::string formatScalarAsJson(Scalar scalar);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_SCALARTEXT_H
