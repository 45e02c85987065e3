#ifndef TALLY_RUNTIME_TILE_SIMULATOR_H
#define TALLY_RUNTIME_TILE_SIMULATOR_H

#include "runtime/tile/TileDevice.h"
#include "runtime/tile/TilePlan.h"

namespace tally {

struct HostRegion {
  uint64_t address = 0;
  uint64_t bytes = 0;
};

/// What a plan's places and fields can name outside the machine.
struct HostSide {
  std::string_view kernelName;
  std::vector<HostRegion> arguments;
  std::vector<HostRegion> results;
  HostRegion statesIn;
  HostRegion stateOut;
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
