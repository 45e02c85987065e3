#ifndef TALLY_TOOLS_FORMATS_JSON_H
#define TALLY_TOOLS_FORMATS_JSON_H

#include "llvm/Support/JSON.h"

namespace tally::formats {

/// The limit that safetensors sets for a header.
inline constexpr uint64_t maxJsonSize = 100'000'000;

/// Parses JSON from a file. Unlike `llvm::json::parse`, refuses more than
/// `maxJsonSize` bytes, nesting that could overflow the stack, and a key that
/// an object repeats.
llvm::json::Value parseJson(llvm::StringRef text);
llvm::json::Object parseJsonObject(llvm::StringRef text);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_JSON_H
