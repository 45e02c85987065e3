#ifndef TALLY_TEST_CONFORMANCE_HARNESS_ROWMAP_H
#define TALLY_TEST_CONFORMANCE_HARNESS_ROWMAP_H

#include "test/conformance/harness/Scene.h"

namespace conformance {

/// Where every element of every row of a scene lies, by rule 6. It lists them
/// one by one, and shares nothing with the runtime's way of finding rows.
class RowMap {
public:
  explicit RowMap(const Scene &scene);

  size_t size() const { return rowCount; }

  /// One run, or one for each member of a whole list, or none for a scalar that
  /// is not in memory.
  Runs runsOf(size_t operand, size_t row) const;

  /// None unless the scene has lists.
  std::vector<Member> membersOf(size_t row) const;

  /// As the interpreter takes them.
  Arrays argumentsOf(size_t row) const;

private:
  /// Where an operand's rows start, and where their elements lie from there.
  struct Walks {
    Offsets rows;
    /// One, or one for each member.
    std::vector<Offsets> elements;
  };
  Walks walkTensor(const Region &region) const;
  Walks walkList(const Scene::Regions &list) const;
  Walks walkScalar(const Region &region) const;
  /// The members that make up a row: the first, and one past the last.
  std::pair<size_t, size_t> memberRange(size_t row) const;

  const Scene &scene;
  size_t rowCount = 0;
  std::vector<Walks> walks;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_ROWMAP_H
