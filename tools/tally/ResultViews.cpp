#include "tools/tally/ResultViews.h"

#include "runtime/Call.h"
#include "runtime/IterationSpace.h"
#include "tools/formats/Text.h"

namespace tally::cli {

static const List *findList(const Call &call) {
  for (const Operand &argument : call.arguments)
    if (const auto *list = std::get_if<List>(&argument))
      return list;
  return nullptr;
}

static List describeList(const Signature &signature, const Call &call,
                         std::optional<DType> dtype) {
  List members = *findList(call);
  Call alone{std::vector<Operand>(call.arguments.size()), {}};
  for (auto [position, member] : llvm::enumerate(members)) {
    for (auto [own, argument] : llvm::zip(alone.arguments, call.arguments))
      if (const auto *list = std::get_if<List>(&argument))
        own = (*list)[position];
    member = {.dtype = dtype.value_or(member.dtype),
              .shape = resultShape(signature, alone, /*isTensor=*/true)};
  }
  return members;
}

void addResults(const Signature &signature, Call &call, bool keepsMemberTypes) {
  std::vector<Operand> results;
  for (auto [position, result] : llvm::enumerate(signature.results)) {
    Operand &operand = results.emplace_back();
    if (result.inPlaceOf)
      continue;
    if (result.isTensor && findList(call))
      operand = describeList(signature, call,
                             keepsMemberTypes ? std::nullopt
                                              : std::optional(result.dtype));
    else
      operand =
          View{.dtype = result.dtype,
               .shape = signature.space
                            ? resultShapeInSpace(signature, call, position)
                            : resultShape(signature, call, result.isTensor)};
  }
  call.results = std::move(results);
}

} // namespace tally::cli
