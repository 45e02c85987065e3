// A CutCall works on many nodes in one launch, each as a row of its own. So
// each of those rows needs its origin, and the scalars of the row that it is
// in.

#ifndef TALLY_RUNTIME_SPLIT_LAUNCHROWS_H
#define TALLY_RUNTIME_SPLIT_LAUNCHROWS_H

#include "runtime/split/CutShare.h"

namespace tally::split {

struct LaunchRow {
  /// The member of the lists that it is in, or else the row of the call.
  uint64_t owner = 0;
  /// That of its first element, within the owner.
  uint64_t index = 0;
};

/// Sets the origins among a launch's arguments.
void setOrigins(const CutShare &share, std::span<const LaunchRow> rows,
                std::vector<Operand> &arguments, Temporaries &temporaries);

/// The scalars of a share, with those that differ by row brought to the host.
class RowScalars {
public:
  explicit RowScalars(const CutShare &share);

  /// As Share::getScalars, for a launch of these rows.
  std::vector<Operand> spreadOver(std::span<const LaunchRow> rows,
                                  Temporaries &temporaries) const;

private:
  const CutShare &share;
  std::vector<Operand> scalars;
  /// The position of an argument, and its value for each row of the call.
  std::vector<std::pair<size_t, Bytes>> perRow;
};

} // namespace tally::split

#endif // TALLY_RUNTIME_SPLIT_LAUNCHROWS_H
