// MLIR parses, prints and walks by recursion, and sets no limit of its own. So
// text from a user is measured before it is parsed.

#ifndef TALLY_DIALECT_TEXTLIMITS_H
#define TALLY_DIALECT_TEXTLIMITS_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace mlir::tally {

/// The text with spaces in place of its strings, and without its comments. One
/// with an angle bracket leaves its `//`.
std::string getBareText(llvm::StringRef text);

/// Says which limit the text is past, in words that go on from its name.
std::optional<std::string> findExceededLimit(llvm::StringRef text);

} // namespace mlir::tally

#endif // TALLY_DIALECT_TEXTLIMITS_H
