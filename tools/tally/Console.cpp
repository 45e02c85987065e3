#include "tools/tally/Console.h"

#include "tools/formats/Text.h"

#include "llvm/Support/Unicode.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <unistd.h>

using namespace tally::formats;

namespace tally::cli {

/// Narrow enough that no terminal wraps it.
static constexpr int statusWidth = 48;
static std::atomic<bool> hasStatus = false;

void showStatus(llvm::StringRef line) {
  static const bool isTerminal = isatty(STDERR_FILENO);
  if (!isTerminal)
    return;
  hasStatus = true;
  std::fprintf(stderr, "\r%-*.*s", statusWidth, statusWidth,
               line.str().c_str());
}

void eraseStatus() {
  if (!hasStatus.exchange(false))
    return;
  // Spaces need no knowledge of the terminal, as an escape would.
  std::array<char, statusWidth + 2> blank;
  blank.fill(' ');
  blank.front() = blank.back() = '\r';
  [[maybe_unused]] auto written =
      write(STDERR_FILENO, blank.data(), blank.size());
}

// LLVM's standard streams end the process with status 1 after a failed write.
void print(llvm::StringRef text) {
  eraseStatus();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
      std::fflush(stdout) != 0)
    fail("cannot write to standard output: {0}", std::strerror(errno));
}

void printError(llvm::StringRef message) {
  eraseStatus();
  std::fprintf(stderr, "tally: error: %s\n",
               printable(message.rtrim(), "\n\t").c_str());
}

std::string formatTable(llvm::ArrayRef<TableRow> rows) {
  using llvm::sys::unicode::columnWidthUTF8;
  std::vector<int> widths(rows.front().size());
  for (const TableRow &row : rows)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, columnWidthUTF8(printable(cell)));

  constexpr int gap = 2;
  std::string table;
  for (const TableRow &row : rows) {
    int padding = 0;
    for (auto [width, cell] : llvm::zip_equal(widths, row)) {
      std::string text = printable(cell);
      table.append(padding, ' ').append(text);
      padding = width - columnWidthUTF8(text) + gap;
    }
    table += '\n';
  }
  return table;
}

void JsonWriter::text(llvm::StringRef bytes) { value(toValidUtf8(bytes)); }

void JsonWriter::textAttribute(llvm::StringRef key, llvm::StringRef bytes) {
  attribute(key, toValidUtf8(bytes));
}

void JsonWriter::rawAttribute(llvm::StringRef key, llvm::StringRef json) {
  attributeBegin(key);
  rawValue(json);
  attributeEnd();
}

void JsonWriter::onOneLine(llvm::function_ref<void(JsonWriter &)> write) {
  rawValue([&](llvm::raw_ostream &stream) {
    JsonWriter line(stream);
    write(line);
  });
}

std::string formatJson(llvm::function_ref<void(JsonWriter &)> writeAttributes) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  JsonWriter writer(stream, /*IndentSize=*/2);
  writer.object([&] { writeAttributes(writer); });
  // JSON allows some control characters in strings that terminals obey.
  return printable(text, "\n") + "\n";
}

} // namespace tally::cli
