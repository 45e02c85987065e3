#ifndef TALLY_RUNTIME_TILE_HOSTLINK_H
#define TALLY_RUNTIME_TILE_HOSTLINK_H

#include "runtime/Call.h"
#include "runtime/tile/Region.h"
#include "runtime/tile/TilePlan.h"

namespace tally {

/// Shows a call to the tiles as dense rows. All that differs among the kinds of
/// row, and all strides, end here.
class HostLink {
public:
  HostLink(const Signature &signature, const BoundCall &call)
      : signature(signature), call(call) {}

  TileRows getRows() const;

  /// One row of an argument or a result. Empty if there is no such.
  Region find(const Place &place, uint64_t row) const;

private:
  bool isList() const;
  /// The row's elements, among those of the data or of the whole list.
  Interval getElements(uint64_t row) const;
  uint64_t getOffset(uint64_t position) const;
  unsigned getMix(uint64_t row) const;
  uint64_t getStride(unsigned operand, unsigned dimension) const;
  /// From an operand's address to that of a row.
  uint64_t getDistance(unsigned operand, uint64_t row) const;
  const Parameter &getParameter(unsigned operand) const;
  DType getStoredType(unsigned tensor, uint64_t row) const;
  Region findScalar(unsigned operand, uint64_t address, uint64_t row) const;
  Region findTensor(unsigned operand, uint64_t address, uint64_t row) const;

  const Signature &signature;
  const BoundCall &call;
};

} // namespace tally

#endif // TALLY_RUNTIME_TILE_HOSTLINK_H
