#ifndef TALLY_TEST_CONFORMANCE_RANDOM_RUNNER_H
#define TALLY_TEST_CONFORMANCE_RANDOM_RUNNER_H

#include "test/conformance/harness/Subject.h"
#include "test/conformance/random/Case.h"

namespace conformance {

struct Fault {
  /// Whether both are wrong results, or one error but for its numbers.
  bool isLike(const Fault &other) const;

  std::string message;
  bool isError = false;
};

/// Where cases run.
struct Rig {
  tally::Stream &stream;
  /// Stands in for a faulty compiler: changes the text that it is given.
  std::function<std::string(std::string)> tamper = {};
};

/// Runs the kernel of a case. It finds faults, but fails no test.
class Runner {
public:
  Runner(const Case &given, const Rig &rig);

  Scene makeScene(const RandomCall &call) const {
    return call.makeScene(subject.signature());
  }
  std::optional<Fault> run(const Scene &scene) const;

private:
  Subject subject;
  tally::Kernel kernel;
  std::shared_ptr<tally::Stream> stream;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_RANDOM_RUNNER_H
