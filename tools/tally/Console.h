// All that the command writes to standard output and standard error.

#ifndef TALLY_TOOLS_TALLY_CONSOLE_H
#define TALLY_TOOLS_TALLY_CONSOLE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/JSON.h"

#include <string>
#include <vector>

namespace tally::cli {

/// Throws if the text cannot be written.
void print(llvm::StringRef text);

void printError(llvm::StringRef message);

/// If standard error is a terminal, shows a short line of ASCII there until the
/// next call, or until something is printed.
void showStatus(llvm::StringRef line);

/// May be called from a signal handler.
void eraseStatus();

using TableRow = std::vector<std::string>;

/// Lines the cells up in columns.
std::string formatTable(llvm::ArrayRef<TableRow> rows);

class JsonWriter : public llvm::json::OStream {
public:
  using OStream::OStream;

  /// A string that may hold any bytes, as a file's name does.
  void text(llvm::StringRef bytes);
  void textAttribute(llvm::StringRef key, llvm::StringRef bytes);

  /// A value that is JSON text already.
  void rawAttribute(llvm::StringRef key, llvm::StringRef json);

  /// The value that `write` writes, without line breaks.
  void onOneLine(llvm::function_ref<void(JsonWriter &)> write);
};

/// One JSON object, and a line break.
std::string formatJson(llvm::function_ref<void(JsonWriter &)> writeAttributes);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_CONSOLE_H
