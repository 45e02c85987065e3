#ifndef TALLY_RUNTIME_PLANRUNNER_H
#define TALLY_RUNTIME_PLANRUNNER_H

#include "runtime/Evaluate.h"
#include "runtime/tile/TilePlan.h"
#include "tally/Kernel.h"

namespace tally {

/// Code on a device, and the way to run each of its plans there. Any thread may
/// use it.
class PlanRunner {
public:
  virtual ~PlanRunner() = default;

  /// As in PiecePlans, or 0 if there is no plan but for the whole row.
  virtual unsigned stateBytes() const = 0;

  /// Queues a plan on a stream of the device.
  virtual void run(Stream &stream, const Signature &signature, PlanKind kind,
                   const BoundCall &call, PlanFacts facts) const = 0;

  /// Allocates what the whole plan needs of the stream.
  virtual void reserve(Stream &, const BoundCall &) const {}

  /// Of the whole plan. A tile machine makes no launches.
  virtual Cost costOf(const BoundCall &call) const = 0;
};

/// Whether the variant's form suits the call, and its guard passes.
bool suits(const Variant &variant, const BoundCall &call);

/// For the CPU and GPUs, whose plans are lists of launches.
std::unique_ptr<PlanRunner> loadRunner(Device &device, Variant variant);

/// For a tile machine. It is defined with the simulator.
std::unique_ptr<PlanRunner> loadRunner(Device &device, TileVariant variant);

} // namespace tally

#endif // TALLY_RUNTIME_PLANRUNNER_H
