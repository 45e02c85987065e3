#ifndef TALLY_RUNTIME_TILE_SIMULATOR_H
#define TALLY_RUNTIME_TILE_SIMULATOR_H

#include "runtime/tile/Region.h"
#include "runtime/tile/TileDevice.h"
#include "runtime/tile/TilePlan.h"

namespace tally {

/// What a plan's places and fields can name outside the machine.
struct HostSide {
  std::string_view kernelName;
  /// One row of an argument or a result. Empty if there is no such.
  std::function<Region(const Place &, uint64_t row)> findOperand;
  Region statesIn;
  Region stateOut;
  uint64_t first = 0;
  uint64_t length = 0;
};

/// Runs a plan on this thread, with a buffer of `device` for each tile. Throws
/// an Error if the plan does not fit its machine, if a copy leaves its bounds
/// or, when checking, at the first fault of a worker.
void simulate(Device &device, const TileOptions &options, const TilePlan &plan,
              std::span<const CodeletFunction> codelets, const HostSide &host);

} // namespace tally

#endif // TALLY_RUNTIME_TILE_SIMULATOR_H
