#include "tools/tally/RowSettings.h"

#include "runtime/Numbers.h"
#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace tally::formats;

namespace tally::cli {

static Axes parseAxes(llvm::StringRef text) {
  Axes result;
  if (text.empty())
    return result;
  for (llvm::StringRef word : llvm::split(text, ','))
    if (word.getAsInteger(10, result.axes.emplace_back()))
      fail("axis= takes numbers such as 0,2 or -1, not {0}", quote(text));
  return result;
}

RowSettings::RowSettings(Arguments &arguments, const Signature &signature) {
  std::vector<std::string> given;
  auto take = [&](const std::string &name) -> std::optional<std::string> {
    if (llvm::any_of(signature.arguments,
                     [&](const Parameter &own) { return own.name == name; }))
      return std::nullopt;
    return arguments.take(name);
  };
  if (std::optional<std::string> text = take("axis")) {
    axes = parseAxes(*text);
    given.emplace_back("axis=");
  }
  offsets = take("offsets");
  if (offsets)
    given.emplace_back("offsets=");
  if (std::optional<std::string> text = take("each"))
    each = withContext("each", [&] {
             return parseScalar(*text, DType::Bool);
           }).bits;
  if (each)
    given.emplace_back("each=true");

  if (given.size() > 1)
    fail("{0} and {1} are two ways to find rows; give one", given[0], given[1]);
  if (!given.empty() && signature.space)
    fail("{0} finds its own rows, so it does not take {1}", signature.name,
         given[0]);
}

llvm::StringRef RowSettings::arraySetting() const {
  if (axes)
    return "axis=";
  return offsets ? "offsets=" : "";
}

DType joinTypes(llvm::ArrayRef<DType> types) {
  std::set<DType> distinct(types.begin(), types.end());
  if (distinct.size() <= 1)
    return distinct.empty() ? DType::F32 : types.front();
  std::optional<DType> narrowest;
  for (const DTypeInfo &wide : dtypes)
    if ((!narrowest || wide.bytes < bytesOf(*narrowest)) &&
        llvm::all_of(distinct, [&](DType type) {
          return isFloat(type) == isFloat(wide.dtype) &&
                 holdsAll(wide.dtype, type);
        }))
      narrowest = wide.dtype;
  if (!narrowest)
    fail("a list of {0} has no one type for its result; each=true gives each "
         "tensor its own",
         llvm::join(llvm::map_range(distinct, nameOf), ", "));
  return *narrowest;
}

} // namespace tally::cli
