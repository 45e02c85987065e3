#include "tools/formats/Json.h"

#include "tools/formats/Text.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"

namespace tally::formats {

static constexpr size_t maxDepth = 64;

static constexpr size_t escapeSize = 6; // As in \u00e9.

/// The unit of the escape that `text` starts with, or else zero.
static llvm::UTF16 leadingEscape(llvm::StringRef text) {
  llvm::StringRef digits = text.take_front(escapeSize);
  llvm::UTF16 unit = 0;
  return digits.consume_front("\\u") && !digits.getAsInteger(16, unit) ? unit
                                                                       : 0;
}

/// LLVM 22's parser gets escaped characters of even planes wrong: it reads
/// U+20000 as U+10000. So it is given them as UTF-8.
static std::string unescapeSurrogatePairs(llvm::StringRef text) {
  std::string result;
  while (!text.empty()) {
    std::array pair = {leadingEscape(text),
                       leadingEscape(text.substr(escapeSize))};
    bool startsPair = pair[0] >= 0xD800 && pair[0] < 0xDC00;
    std::string character;
    if (startsPair && llvm::convertUTF16ToUTF8String(pair, character)) {
      result += character;
      text = text.substr(2 * escapeSize);
      continue;
    }
    // The character after a backslash starts no escape.
    llvm::StringRef plain =
        text.take_front(text.find('\\', text.front() == '\\' ? 2 : 1));
    result += plain;
    text = text.drop_front(plain.size());
  }
  return result;
}

/// The string that `text` starts with, quotes included.
static llvm::StringRef leadingString(llvm::StringRef text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"')
    end += text[end] == '\\' ? 2 : 1;
  return text.take_front(end + 1);
}

static void addKey(llvm::StringSet<> &keys, llvm::StringRef literal) {
  std::optional<std::string> key =
      llvm::expectedToOptional(llvm::json::parse<std::string>(literal));
  if (key && !keys.insert(*key).second)
    fail("{0} appears twice", quote(*key));
}

/// Leaves errors of syntax for the parser to report. Returns whether the text
/// closes all that it opens.
static bool checkDepthAndKeys(llvm::StringRef text) {
  std::vector<llvm::StringSet<>> keysByDepth;
  while (!text.empty()) {
    char first = text.front();
    llvm::StringRef token =
        first == '"' ? leadingString(text) : text.take_front();
    text = text.drop_front(token.size()).ltrim();
    if (first == '{' || first == '[') {
      if (keysByDepth.size() == maxDepth)
        fail("nests more than {0} levels deep", maxDepth);
      keysByDepth.emplace_back();
    } else if (keysByDepth.empty()) {
      continue;
    } else if (first == '}' || first == ']') {
      keysByDepth.pop_back();
    } else if (first == '"' && text.starts_with(":")) {
      addKey(keysByDepth.back(), token);
    }
  }
  return keysByDepth.empty();
}

llvm::json::Value parseJson(llvm::StringRef text) {
  if (text.size() > maxJsonSize)
    fail("has {0} bytes; the limit for JSON is {1}", text.size(), maxJsonSize);
  std::string unescaped = unescapeSurrogatePairs(text);
  bool isWhole = checkDepthAndKeys(unescaped) && !text.empty();
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(unescaped);
  if (!value)
    fail("is not valid JSON{0}: {1}", isWhole ? "" : ", and looks cut off",
         llvm::toString(value.takeError()));
  return std::move(*value);
}

llvm::json::Object parseJsonObject(llvm::StringRef text) {
  llvm::json::Value value = parseJson(text);
  llvm::json::Object *object = value.getAsObject();
  if (!object)
    fail("is not a JSON object");
  return std::move(*object);
}

} // namespace tally::formats
