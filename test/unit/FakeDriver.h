#ifndef TALLY_TEST_UNIT_FAKEDRIVER_H
#define TALLY_TEST_UNIT_FAKEDRIVER_H

#include "runtime/cuda/Driver.h"

#include <set>
#include <vector>

namespace tally::cuda {

/// A CUDA driver that runs nothing. It shows what the runtime asks for, and
/// stages what no machine at hand can, such as an old GPU. One at a time.
struct FakeDriver {
  FakeDriver();

  /// Drops the user objects that captured graphs hold.
  void destroyGraphs();

  Driver functions;

  // What it answers.
  Result initResult = Result::Success;
  Result loadResult = Result::Success;
  int major = 9;
  int minor = 0;
  /// Not zero while streams are being captured.
  uint64_t captureId = 0;

  // What it has seen.
  int contextDepth = 0;
  CaptureMode captureMode = CaptureMode::Global;
  int allocations = 0;
  int waits = 0;
  std::set<Address> liveMemory;
  /// The first parameter of each launch.
  std::vector<uint64_t> launches;
  std::vector<std::pair<void (*)(void *), void *>> userObjects;
};

} // namespace tally::cuda

#endif // TALLY_TEST_UNIT_FAKEDRIVER_H
