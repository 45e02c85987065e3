#include "dialect/TextLimits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::StringRef;

/// Kernels nest a few deep.
static constexpr size_t maxNesting = 200;
static constexpr size_t maxOperators = 200;
/// A location takes two levels for each frame of a call stack.
static constexpr size_t maxAliasNesting = 1000;
/// Aliases that each use the last one twice double in size.
static constexpr size_t maxAliasMebibytes = 16;

std::string mlir::tally::getBareText(StringRef text) {
  std::string bare;
  while (!text.empty()) {
    size_t size = text.size();
    if (text.starts_with("//")) {
      StringRef comment = text.take_front(text.find_first_of("\r\n"));
      if (comment.contains('<') || comment.count('>') > comment.count("->"))
        bare += "//";
      text = text.drop_front(comment.size());
    } else if (text.consume_front("\"")) {
      while (!text.empty() && !text.consume_front("\""))
        text = text.substr(text.front() == '\\' ? 2 : 1);
      bare.append(size - text.size(), '"');
    } else {
      bare += text.front();
      text = text.drop_front();
    }
  }
  return bare;
}

/// An affine expression has none of the marks that end a run here.
static bool hasLongExpression(StringRef bare) {
  while (!bare.empty()) {
    StringRef run = bare.take_front(bare.find_first_of(",:={}<"));
    size_t minuses = run.count('-') - run.count("->");
    if (run.count('+') + minuses + run.count('*') + run.count("mod") +
            run.count("div") >
        maxOperators)
      return true;
    bare = bare.substr(run.size() + 1);
  }
  return false;
}

static StringRef skipSpace(StringRef bare) {
  do
    bare = bare.ltrim();
  while (bare.consume_front("//"));
  return bare;
}

static bool startsWithIntegerList(StringRef bare) {
  auto consume = [&](StringRef mark) {
    bare = skipSpace(bare);
    return bare.consume_front(mark);
  };
  if (!consume("["))
    return false;
  if (consume("]"))
    return true;
  do {
    consume("-");
    uint32_t number = 0;
    if (bare.consumeInteger(10, number))
      return false;
  } while (consume(","));
  return consume("]");
}

/// MLIR 22 crashes on a mistake in the list of axes of a `linalg.reduce`,
/// `broadcast` or `transpose`.
static std::optional<std::string> findBadAxes(StringRef bare) {
  for (StringRef keyword : {"dimensions", "permutation"})
    for (size_t at = bare.find(keyword); at != StringRef::npos;
         at = bare.find(keyword, at + 1)) {
      StringRef before = bare.take_front(at);
      StringRef after = skipSpace(bare.drop_front(at + keyword.size()));
      // Otherwise it is part of a name, or the key of an attribute.
      bool isKeyword =
          at != 0 &&
          (llvm::isSpace(before.back()) || before.ends_with(")") ||
           before.ends_with("}")) &&
          StringRef("{,<(").count(before.rtrim(" \t\r\n/").take_back()) == 0;
      if (isKeyword && after.consume_front("=") &&
          !startsWithIntegerList(after))
        return llvm::formatv(
            "needs a list such as [0, 2] after `{0} =` on line {1}", keyword,
            before.count('\n') + 1);
    }
  return std::nullopt;
}

/// An arrow, a comment's mark, a name with its sigil, or else one character.
static StringRef leadingToken(StringRef bare) {
  if (bare.starts_with("->") || bare.starts_with("//"))
    return bare.take_front(2);
  if (!StringRef("#!%^").contains(bare.front()))
    return bare.take_front();
  auto isInName = [](char c) {
    return llvm::isAlnum(c) || StringRef("$._-").contains(c);
  };
  // A name that starts with a digit has only digits.
  StringRef rest = bare.drop_front();
  size_t digits = rest.take_while(llvm::isDigit).size();
  return bare.take_front(1 +
                         (digits ? digits : rest.take_while(isInName).size()));
}

namespace {

/// Follows brackets, and aliases as if they were written out.
class Nesting {
public:
  std::optional<std::string> findExceededLimit(StringRef bare) {
    while (!bare.empty()) {
      StringRef token = leadingToken(bare);
      bare = bare.drop_front(token.size());
      if (token.front() == '#' || token.front() == '!') {
        takeAlias(token, open.empty() && skipSpace(bare).starts_with("="));
        if (bare.consume_front("<"))
          open += dialectBody;
      } else if (token.front() == '%') {
        current = nullptr;
      } else {
        takeBracket(token.front());
      }
      // MLIR looks for the end of a dialect's `<...>` with no regard to names
      // or comments, and goes on parsing from there.
      if (token.ends_with("-"))
        bare.consume_front(">");
      if (token == "//" && open.find(dialectBody) != std::string::npos)
        return "has a comment with `<` or `>` inside a dialect's attribute or "
               "type";

      if (open.size() > maxNesting)
        return llvm::formatv("nests brackets more than {0} deep", maxNesting);
      if (!current)
        continue;
      current->depth = std::max(current->depth, open.size());
      current->ownBytes += token.size();
      if (current->depth > maxAliasNesting)
        return llvm::formatv("has an alias that nests more than {0} deep",
                             maxAliasNesting);
      if (current->usedBytes > maxAliasMebibytes << 20)
        return llvm::formatv("has an alias that expands to more than {0} MiB",
                             maxAliasMebibytes);
    }
    return std::nullopt;
  }

private:
  struct Alias {
    size_t depth = 0;
    size_t ownBytes = 0;
    size_t usedBytes = 0;
  };

  void takeAlias(StringRef name, bool isDefinition) {
    if (isDefinition) {
      current = &aliases[name];
      return;
    }
    auto found = aliases.find(name);
    if (!current || found == aliases.end())
      return;
    const Alias &used = found->second;
    if (&used == current) {
      current = nullptr;
      return;
    }
    // A function type holds its result without brackets.
    size_t depth = std::max<size_t>(open.size(), 1) + used.depth;
    current->depth = std::max(current->depth, depth);
    current->usedBytes += used.ownBytes + used.usedBytes;
  }

  /// The `>=` and `<=` of an affine set are no brackets. They lie within
  /// parentheses, so the first closes nothing, and `)` closes the second.
  void takeBracket(char c) {
    static constexpr StringRef openers = "([{", closers = ")]}";
    if (c == '<' || openers.contains(c))
      open += c;
    else if (c == '>' && (open.ends_with('<') || open.ends_with(dialectBody)))
      open.pop_back();
    else if (size_t kind = closers.find(c); kind != StringRef::npos)
      open.resize(std::min(open.rfind(openers[kind]), open.size()));
  }

  static constexpr char dialectBody = '#';

  /// The brackets that are open, outermost first.
  std::string open;
  llvm::StringMap<Alias> aliases;
  /// The alias being defined. Nothing marks the end of a definition, so it is
  /// taken to last until the next one, its own first use, or a value's name.
  Alias *current = nullptr;
};

} // namespace

std::optional<std::string> mlir::tally::findExceededLimit(StringRef text) {
  std::string bare = getBareText(text);
  if (hasLongExpression(bare))
    return llvm::formatv("has an expression of more than {0} operators",
                         maxOperators);
  if (std::optional<std::string> fault = findBadAxes(bare))
    return fault;
  return Nesting().findExceededLimit(bare);
}
