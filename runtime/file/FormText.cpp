#include "runtime/file/FormText.h"

#include "tally/Error.h"

#include <algorithm>
#include <charconv>
#include <sstream>

using namespace tally;

// In the order of the enumerators.
static constexpr std::array<std::string_view, 4> kindNames = {
    "grid", "segments", "each", "list"};
static constexpr std::array<std::string_view, 3> steppingNames = {
    "dense", "across", "strided"};

static std::string join(const auto &items, char separator, auto spell) {
  std::string text;
  for (const auto &item : items)
    text.append(text.empty() ? 0 : 1, separator).append(spell(item));
  return text;
}

std::string tally::formatForm(const RowForm &form) {
  const RowForm usual;
  std::string text(kindNames[static_cast<size_t>(form.kind)]);
  if (form.rowRank != usual.rowRank)
    text += " rowRank=" + std::to_string(form.rowRank);
  if (form.elementRank != usual.elementRank)
    text += " elementRank=" + std::to_string(form.elementRank);
  if (!form.steppings.empty())
    text += " steppings=" + join(form.steppings, ',', [](Stepping stepping) {
              return steppingNames[static_cast<size_t>(stepping)];
            });
  if (form.offsets != usual.offsets)
    text.append(" offsets=").append(nameOf(form.offsets));
  if (!form.mixes.empty())
    text += " mixes=" + join(form.mixes, ',', [](const auto &mix) {
              return join(mix, ':', nameOf);
            });
  if (!form.floatFlags.empty())
    text += " floatFlags=" + join(form.floatFlags, ',', [](unsigned operand) {
              return std::to_string(operand);
            });
  return text;
}

static auto split(const std::string &text, char separator, auto parse) {
  std::vector<decltype(parse(text))> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, separator);)
    items.push_back(parse(item));
  return items;
}

template <typename Enum>
static Enum parseName(const auto &names, const std::string &name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error("expected " + join(names, '|', std::identity()) + ", not '" +
                name + "'");
  return static_cast<Enum>(found - names.begin());
}

static unsigned parseNumber(const std::string &text) {
  unsigned number = 0;
  const char *last = text.data() + text.size();
  auto [end, error] = std::from_chars(text.data(), last, number);
  if (error != std::errc() || end != last)
    throw Error("expected a number, not '" + text + "'");
  return number;
}

RowForm tally::parseForm(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string word;
  words >> word;
  RowForm form = {.kind = parseName<RowKind>(kindNames, word)};
  while (words >> word) {
    std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("rowRank="))
      form.rowRank = parseNumber(value);
    else if (word.starts_with("elementRank="))
      form.elementRank = parseNumber(value);
    else if (word.starts_with("steppings="))
      form.steppings = split(value, ',', [](const std::string &name) {
        return parseName<Stepping>(steppingNames, name);
      });
    else if (word.starts_with("offsets="))
      form.offsets = parseDType(value);
    else if (word.starts_with("mixes="))
      form.mixes = split(value, ',', [](const std::string &mix) {
        return split(mix, ':', parseDType);
      });
    else if (word.starts_with("floatFlags="))
      form.floatFlags = split(value, ',', parseNumber);
    else
      throw Error("expected rowRank=, elementRank=, steppings=, offsets=, "
                  "mixes= or floatFlags=, not '" +
                  word + "'");
  }
  return form;
}
