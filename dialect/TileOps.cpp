#include "dialect/Dialect.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr unsigned maxTiles = 1U << 16;
/// One vertex merges the states of all of a tile's workers.
static constexpr unsigned maxWorkers = 64;
/// A 16-bit field counts a worker's 8-byte grains.
static constexpr unsigned maxBytesPerWorker = 8 * 0xFFFF;

LogicalResult MachineAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  unsigned tiles, unsigned workers,
                                  unsigned memory, unsigned reserve) {
  if (tiles == 0 || tiles > maxTiles)
    return emitError() << "a machine has 1 to " << maxTiles << " tiles, not "
                       << tiles;
  if (workers == 0 || workers > maxWorkers)
    return emitError() << "a tile has 1 to " << maxWorkers << " workers, not "
                       << workers;
  if (reserve >= memory)
    return emitError() << "a reserve of " << reserve << " leaves none of the "
                       << memory << " bytes of memory for data";
  if (memory - reserve > workers * maxBytesPerWorker)
    return emitError() << "a tile has at most " << maxBytesPerWorker
                       << " bytes of data for each worker";
  return success();
}

LogicalResult VertexOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom(*this, getCodelet()))
    return emitOpError("runs ") << getCodelet() << ", which is not there";
  return success();
}
