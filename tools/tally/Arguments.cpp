#include "tools/tally/Arguments.h"

#include "tools/formats/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tally::cli {

static bool isSetting(llvm::StringRef word) {
  llvm::StringRef rest =
      word.drop_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  return rest.size() < word.size() && rest.starts_with("=") &&
         !llvm::sys::fs::is_regular_file(word);
}

Arguments::Arguments(llvm::ArrayRef<std::string> words) {
  for (llvm::StringRef word : words) {
    auto [name, value] = word.split('=');
    if (!isSetting(word))
      files.push_back(word.str());
    else if (!settings.emplace(name, value).second)
      formats::fail("{0}= is given twice", name);
  }
}

std::optional<std::string> Arguments::take(const std::string &name) {
  auto setting = settings.extract(name);
  return setting ? std::optional(setting.mapped()) : std::nullopt;
}

} // namespace tally::cli
