// The bytes of a Partial, which docs/ranks.md describes.

#ifndef TALLY_RUNTIME_SPLIT_PARTIALFORMAT_H
#define TALLY_RUNTIME_SPLIT_PARTIALFORMAT_H

#include "runtime/split/CutShare.h"

namespace tally::split {

struct PartialContents {
  /// For each strand: ranges that rise, and neither meet nor are empty.
  std::vector<std::vector<Range>> ranges;
  /// Of the nodes that cover each of those in turn.
  std::span<const std::byte> states;
};

/// For the share's current round.
Partial encodePartial(const CutShare &share, const PartialContents &contents);

/// Throws an Error that gives its number, unless the partial is whole and is
/// for the share's kernel, round and rows.
PartialContents decodePartial(const CutShare &share, const Partial &partial,
                              size_t number);

} // namespace tally::split

#endif // TALLY_RUNTIME_SPLIT_PARTIALFORMAT_H
