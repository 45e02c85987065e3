// MLIR's own lexer is not instrumented, and refuses nearly every change of
// bytes. Changes of whole words and lines get as far as the verifiers.

#include "test/fuzz/Fuzzer.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <random>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
/// Weak, since a replay has no libFuzzer.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t *data, size_t size,
                                                 size_t maxSize);
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed);
// NOLINTEND(readability-identifier-naming)

using Pieces = std::vector<std::string>;

static bool isInWord(unsigned char c) {
  return std::isalnum(c) || std::string_view("%#!@^._").find(
                                static_cast<char>(c)) != std::string_view::npos;
}

/// Words and single marks, or lines.
static Pieces split(std::string_view text, bool intoLines) {
  Pieces pieces;
  char previous = '\n';
  for (char c : text) {
    if (intoLines ? previous == '\n' : !isInWord(previous) || !isInWord(c))
      pieces.emplace_back();
    pieces.back() += c;
    previous = c;
  }
  return pieces;
}

/// Equal for words that may stand in each other's place: values, numbers, ops
/// of one dialect, types, and other words.
static std::string kindOf(const std::string &word) {
  if (std::isdigit(static_cast<unsigned char>(word.front())))
    return "0";
  if (size_t dot = word.find('.'); dot != std::string::npos)
    return word.substr(0, dot + 1);
  if (!std::isalpha(static_cast<unsigned char>(word.front())))
    return word.substr(0, 1);
  return word.find_first_of("0123456789") == std::string::npos ? "word"
                                                               : "type";
}

/// Words of this kind, from the text and from earlier ones.
static const Pieces &learnWordsLike(const std::string &word,
                                    const Pieces &words) {
  static std::map<std::string, Pieces> known = {
      {"0",
       {"0", "1", "64", "65", "2147483648", "4294967295", "9223372036854775807",
        "0.0", "0x7FC00000"}},
      {"type", {"i0", "i1", "i7", "ui8", "i128", "f80", "index", "tf32"}}};
  std::string kind = kindOf(word);
  Pieces &like = known[kind];
  // A value's name means nothing in another text.
  if (kind == "%" || like.size() > 500)
    like.clear();
  for (const std::string &other : words)
    if (kindOf(other) == kind && std::ranges::count(like, other) == 0)
      like.push_back(other);
  return like;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  enum Change : uint8_t { Bytes, Erase, Copy, ReplaceOne, ReplaceAll };
  constexpr std::array changes = {Bytes,      Erase,      Copy,
                                  ReplaceOne, ReplaceOne, ReplaceAll};
  std::minstd_rand random(seed);
  Change change = changes[random() % changes.size()];
  if (change == Bytes || size == 0)
    return LLVMFuzzerMutate(data, size, maxSize);

  bool isOfLines = (change == Erase || change == Copy) && random() % 2 == 0;
  Pieces pieces = split(tally::fuzz::asText(data, size), isOfLines);
  auto pick = [&] {
    auto start =
        pieces.begin() + std::ssize(pieces) * (random() % 65536) / 65536;
    auto word = std::find_if(start, pieces.end(), [](const std::string &piece) {
      return isInWord(piece.front());
    });
    return change >= ReplaceOne && word != pieces.end() ? word : start;
  };
  auto at = pick();
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): *at changes.
  std::string old = *at;
  if (change == Erase) {
    pieces.erase(at,
                 at + std::min<ptrdiff_t>(pieces.end() - at,
                                          isOfLines ? 1 : 1 + random() % 8));
  } else if (change == Copy) {
    pieces.insert(pick(), old);
  } else {
    const Pieces &like = learnWordsLike(old, pieces);
    *at = like[random() % like.size()];
    if (change == ReplaceAll)
      std::ranges::replace(pieces, old, std::string(*at));
  }

  std::string text;
  for (const std::string &piece : pieces)
    text += piece;
  return text.copy(reinterpret_cast<char *>(data), maxSize);
}
