#include "runtime/split/CutShare.h"

#include "runtime/split/LaunchRows.h"

#include <algorithm>

namespace tally::split {

CutShare::CutShare(const Kernel &kernel, Stream &stream, Call passed,
                   std::vector<Cut> passedCuts)
    : Share(kernel, stream, std::move(passed)), cuts(std::move(passedCuts)),
      isList(hasLists()) {
  if (cuts.size() != counts.size())
    fail("needs " +
         (isList ? "a cut for each of " + std::to_string(counts.size()) +
                       " members"
                 : "one cut") +
         ", but has " + std::to_string(cuts.size()));
  for (size_t strand = 0; strand < cuts.size(); ++strand) {
    auto [first, length] = cuts[strand];
    checkWithinRow(first, counts[strand], length, describe(strand));
    if (length > INT64_MAX - starts.back())
      fail("the lists are too long for 64-bit indices");
    starts.push_back(starts.back() + length);
  }
  setOrigin(isList ? Origin{0, starts.back(), 0, 0}
                   : originOf(0, cuts[0].first));
}

std::string CutShare::describe(size_t strand) const {
  return isList ? " of member " + std::to_string(strand) : "";
}

Origin CutShare::originOf(size_t strand, uint64_t index) const {
  if (isEach())
    return {index, cuts[strand].length, 0, 0};
  return {starts[strand] + index, starts.back(), strand, starts[strand]};
}

/// Each member has its own origin, so even a whole list is written as a row for
/// each. Its scalar results then come from a launch on no elements.
std::vector<Scalar> CutShare::finish(bool fetches) {
  if (!isList)
    return Share::finish(fetches);

  Temporaries temporaries(stream);
  std::vector<LaunchRow> rows;
  rows.reserve(cuts.size());
  for (size_t member = 0; member < cuts.size(); ++member)
    rows.push_back({member, cuts[member].first});
  Call members{call.arguments, results, Each()};
  setOrigins(*this, rows, members.arguments, temporaries);
  if (isEach())
    return runFinish(members, fetches);

  Call scalars{getScalars(), results};
  auto makeEmpty = [](const Parameter &tensor) {
    return View{.dtype = tensor.dtype, .shape = {0}};
  };
  for (size_t i = 0; i < scalars.arguments.size(); ++i)
    if (isTensor(i))
      scalars.arguments[i] = makeEmpty(signature().arguments[i]);
  for (size_t i = 0; i < results.size(); ++i) {
    const Parameter &result = signature().results[i];
    if (!result.isTensor)
      members.results[i] =
          View{&stream.device(),
               temporaries.allocate(rows.size() * bytesOf(result.dtype)),
               result.dtype,
               {rows.size()}};
    else if (!result.inPlaceOf)
      scalars.results[i] = makeEmpty(result);
  }
  // The tensors go first, since a scalar result may lie on an argument.
  if (std::ranges::any_of(signature().results, &Parameter::isTensor))
    runFinish(members, /*fetches=*/false);
  return runFinish(scalars, fetches);
}

} // namespace tally::split
