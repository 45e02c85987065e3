#include "tools/formats/Text.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

namespace tally::formats {

std::string toValidUtf8(llvm::StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

std::string printable(llvm::StringRef text, llvm::StringRef kept) {
  std::string valid = toValidUtf8(text);
  std::string result;
  for (llvm::StringRef rest = valid; !rest.empty();) {
    llvm::StringRef character =
        rest.take_front(llvm::getNumBytesForUTF8(rest.front()));
    rest = rest.drop_front(character.size());
    if (kept.contains(character) ||
        llvm::sys::unicode::columnWidthUTF8(character) >= 0) {
      result += character;
      continue;
    }
    llvm::SmallVector<llvm::UTF16, 4> units;
    llvm::convertUTF8ToUTF16String(character, units);
    for (llvm::UTF16 unit : units)
      result += llvm::formatv("\\u{0:x-4}", unit);
  }
  return result;
}

std::string quote(llvm::StringRef text) { return "'" + printable(text) + "'"; }

std::string countOf(uint64_t count, llvm::StringRef noun) {
  return llvm::formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

} // namespace tally::formats
