#ifndef TALLY_TEST_CONFORMANCE_RANDOM_FAILURE_H
#define TALLY_TEST_CONFORMANCE_RANDOM_FAILURE_H

#include "test/conformance/random/Runner.h"

namespace conformance {

/// A case of one call, and what goes wrong on its scene.
struct Failure {
  /// The fault, the kernel, how it ran, the call and its data.
  std::string describe() const;

  Case failing;
  Scene scene;
  Fault fault;
};

/// At the first call that goes wrong, if any does.
std::optional<Failure> findFailure(const Case &given, const Rig &rig);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_RANDOM_FAILURE_H
