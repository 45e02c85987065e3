// Text for people, made from names that may hold any bytes.

#ifndef TALLY_TOOLS_FORMATS_TEXT_H
#define TALLY_TOOLS_FORMATS_TEXT_H

#include "tally/Error.h"

#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace tally::formats {

/// Replaces what is not UTF-8 with U+FFFD.
std::string toValidUtf8(llvm::StringRef bytes);

/// Valid UTF-8 that a terminal shows rather than obeys. What is not printable,
/// and not among `kept`, becomes a JSON escape such as `\u001b`.
std::string printable(llvm::StringRef text, llvm::StringRef kept = "");

/// `printable`, in single quotes.
std::string quote(llvm::StringRef text);

/// "1 file", "2 files".
std::string countOf(uint64_t count, llvm::StringRef noun);

/// Throws an Error with a message made by `llvm::formatv`.
template <typename... Values>
[[noreturn]] void fail(const char *format, const Values &...values) {
  throw Error(llvm::formatv(format, values...).str());
}

/// Calls `action`, and puts `context` before the message of its Error.
template <typename Action>
decltype(auto) withContext(llvm::StringRef context, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    fail("{0}: {1}", printable(context), error.what());
  }
}

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_TEXT_H
