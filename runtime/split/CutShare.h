#ifndef TALLY_RUNTIME_SPLIT_CUTSHARE_H
#define TALLY_RUNTIME_SPLIT_CUTSHARE_H

#include "runtime/Tree.h"
#include "runtime/split/Share.h"
#include "tally/Partial.h"

namespace tally::split {

/// The share of a CutCall. A *strand* is what one cut applies to: a member of
/// the lists, or else all the rows at once.
class CutShare final : public Share {
public:
  CutShare(const Kernel &kernel, Stream &stream, Call call,
           std::vector<Cut> cuts);

  std::vector<Scalar> finish(bool fetches) override;

  /// How many states a node of a strand has.
  uint64_t rowsPerStrand() const { return isList ? 1 : countOf(shapeOfRows); }
  Range rangeOf(size_t strand) const {
    return {cuts[strand].first, cuts[strand].first + counts[strand]};
  }
  /// For a message: " of member 3", or nothing.
  std::string describe(size_t strand) const;

  /// That of the elements from this index of a strand on.
  Origin originOf(size_t strand, uint64_t index) const;

  const std::vector<Cut> cuts;
  const bool isList;

private:
  /// The index of each strand's first element in a whole list, and its length.
  std::vector<uint64_t> starts = {0};
};

} // namespace tally::split

#endif // TALLY_RUNTIME_SPLIT_CUTSHARE_H
