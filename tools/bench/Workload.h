#ifndef TALLY_TOOLS_BENCH_WORKLOAD_H
#define TALLY_TOOLS_BENCH_WORKLOAD_H

#include "tools/bench/Platform.h"
#include "tools/bench/Reference.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tally::bench {

struct Measurement {
  /// The median time of one launch.
  double seconds = 0;
  /// The same for those that took turns with it, if any.
  double ceilingSeconds = 0;
  double baselineSeconds = 0;
  /// What was wrong with the results, or empty.
  std::string mistake;
};

/// A row's data, in the buffers of a platform. Each buffer holds several copies
/// of its tensor, and a sample is one launch on each copy, so that no launch
/// finds its data in a cache.
class Workload {
public:
  virtual ~Workload() = default;

  /// The position of the fastest of these ceilings, whose results mean nothing.
  size_t pickFastest(const std::vector<Contender> &ceilings);

  /// Times the contender, then checks the very launches that were timed. The
  /// other two are only timed.
  Measurement timeAndCheck(const Contender &contender,
                           const Contender *ceiling = nullptr,
                           const Contender *baseline = nullptr);

  /// For a workload that writes no tensor.
  std::string checkOneLaunch(const Contender &contender);

  virtual std::vector<Contender> peers() = 0;

  /// Flat work that moves the same bytes.
  const Work ceilingWork;

protected:
  /// Copies lie `slotBytes` apart, which is a multiple of 256.
  Workload(Platform &platform, size_t slotBytes, Work ceilingWork);

  /// Restores the inputs that are timed, if a check has put others there.
  virtual void loadTimedInputs() {}
  /// Runs `replay` over poisoned outputs, and says what was wrong, if anything.
  virtual std::string check(const Contender &contender,
                            llvm::function_ref<void()> replay) = 0;

  /// Fills each slot that the workload or its ceiling uses.
  void fill(std::byte *buffer, const Data &data);
  /// Fills what a launch must write, so that an earlier result cannot pass.
  void poisonScalars();
  void poisonOutputs();

  std::string checkScalars(const Contender &contender,
                           llvm::ArrayRef<ExpectedScalar> expected);
  bool slotsAreEqual(const std::byte *buffer);

  static constexpr std::byte poison{0xA5};

  Platform &platform;
  const size_t slotBytes;
  const size_t copies;
  const Operands buffers;

private:
  size_t copiesOf(size_t bytes) const;
  /// The replay gives the time of one launch.
  Platform::Replay record(const Contender &contender, size_t spacing);
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_WORKLOAD_H
