#ifndef TALLY_TEST_CONFORMANCE_RANDOM_RANDOMCALL_H
#define TALLY_TEST_CONFORMANCE_RANDOM_RANDOMCALL_H

#include "test/conformance/harness/Scene.h"
#include "test/conformance/programs/ScalarOps.h"

#include <map>

namespace conformance {

/// How to make a scene. It goes by the operands' names, so that it still
/// applies once a kernel has lost some.
struct RandomCall {
  /// Filled with data.
  Scene makeScene(const tally::Signature &signature) const;

  Scene::Rows rows = {};
  bool hasLists = false;
  /// One, or one for each member.
  std::vector<Shape> shapes = {};
  /// These two are dealt out in turn to the members. A tensor that has none is
  /// dense, or has the kernel's type.
  std::map<std::string, std::vector<Layout>> layouts = {};
  std::map<std::string, std::vector<DType>> storedTypes = {};
  /// But for its tensors.
  Style style = {};
  std::vector<Flavour> mix = {};
  uint64_t dataSeed = 0;
};

/// A few calls on one kind of row. They differ in their sizes and data, but
/// mostly share their code, as a compile costs more than all of them.
std::vector<RandomCall> randomCalls(Random &random,
                                    const tally::Signature &signature,
                                    Types types, bool prefersLists = false);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_RANDOM_RANDOMCALL_H
