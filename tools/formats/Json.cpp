#include "tools/formats/Json.h"

#include "tools/formats/Text.h"

#include "llvm/ADT/StringSet.h"

namespace tally::formats {

static constexpr size_t maxDepth = 64;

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

/// Leaves errors of syntax for the parser to report.
static void checkDepthAndKeys(llvm::StringRef text) {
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
}

llvm::json::Object parseJsonObject(llvm::StringRef text) {
  checkDepthAndKeys(text);
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(text);
  if (!value)
    fail("is not valid JSON: {0}", llvm::toString(value.takeError()));
  llvm::json::Object *object = value->getAsObject();
  if (!object)
    fail("is not a JSON object");
  return std::move(*object);
}

} // namespace tally::formats
