#include "runtime/tile/HostLink.h"

#include <algorithm>
#include <cstring>

namespace tally {

bool HostLink::isList() const {
  return call.form.kind == RowKind::Each || call.form.kind == RowKind::List;
}

/// Binding has checked that none is negative.
uint64_t HostLink::getOffset(uint64_t position) const {
  if (isList())
    return call.table[position];
  unsigned bytes = bytesOf(call.form.offsets);
  uint64_t offset = 0;
  std::memcpy(&offset,
              reinterpret_cast<const void *>(call.offsets + position * bytes),
              bytes);
  return offset;
}

Interval HostLink::getElements(uint64_t row) const {
  if (call.form.kind == RowKind::Grid)
    return {0, call.count};
  return {getOffset(row), getOffset(row + 1)};
}

unsigned HostLink::getMix(uint64_t row) const {
  return call.table[call.rows + 1 + row];
}

uint64_t HostLink::getStride(unsigned operand, unsigned dimension) const {
  return call.strides[operand * call.extents.size() + dimension];
}

uint64_t HostLink::getDistance(unsigned operand, uint64_t row) const {
  uint64_t distance = 0;
  for (unsigned dimension = call.form.rowRank; dimension-- > 0;) {
    distance += row % call.extents[dimension] * getStride(operand, dimension);
    row /= call.extents[dimension];
  }
  return distance;
}

const Parameter &HostLink::getParameter(unsigned operand) const {
  size_t arguments = signature.arguments.size();
  return operand < arguments ? signature.arguments[operand]
                             : signature.results[operand - arguments];
}

DType HostLink::getStoredType(unsigned tensor, uint64_t row) const {
  if (call.form.mixes.empty())
    return getParameter(tensor).dtype;
  unsigned position = 0;
  for (unsigned operand = 0; operand < tensor; ++operand)
    position += getParameter(operand).isTensor;
  return call.form.mixes[getMix(row)][position];
}

TileRows HostLink::getRows() const {
  TileRows rows(call.count, call.rows);
  rows.areJoined = call.form.kind == RowKind::List;
  if (call.form.kind != RowKind::Grid) {
    rows.lengths.clear();
    for (uint64_t row = 0; row < call.rows; ++row) {
      auto [begin, end] = getElements(row);
      rows.lengths.push_back(end - begin);
      if (!call.form.mixes.empty())
        rows.mixes.push_back(getMix(row));
    }
  }
  for (unsigned i = 0; i < signature.arguments.size(); ++i) {
    bool varies = false;
    for (unsigned dimension = 0; dimension < call.form.rowRank; ++dimension)
      varies |= getStride(i, dimension) != 0;
    if (varies && !signature.arguments[i].isTensor)
      rows.varyingScalars.push_back(i);
  }
  return rows;
}

Region HostLink::findScalar(unsigned operand, uint64_t address,
                            uint64_t row) const {
  unsigned bytes = bytesOf(getParameter(operand).dtype);
  if (address == 0 && operand < call.argumentBits.size())
    return {reinterpret_cast<uintptr_t>(&call.argumentBits[operand]), bytes};
  return {.address = address + getDistance(operand, row),
          .bytes = bytes,
          .isFloatFlag =
              std::ranges::binary_search(call.form.floatFlags, operand)};
}

Region HostLink::findTensor(unsigned operand, uint64_t address,
                            uint64_t row) const {
  auto ofRow = [&](uint64_t word) {
    return isList() ? call.table[word / sizeof(uint64_t) + row] : word;
  };
  auto [begin, end] = getElements(row);
  unsigned size = bytesOf(getStoredType(operand, row));
  Region region{ofRow(address), (end - begin) * size, size};
  const RowForm &form = call.form;
  if (form.kind == RowKind::Grid)
    region.address += getDistance(operand, row);
  if (form.kind == RowKind::Segments)
    region.first = begin;

  // A list has no columns for what its form and lengths already say.
  if (form.elementRank > 1)
    for (unsigned i = form.rowRank; i < call.extents.size(); ++i)
      region.dimensions.push_back(
          {ofRow(call.extents[i]), ofRow(getStride(operand, i))});
  else if (!form.steppings.empty() &&
           form.steppings[operand] != Stepping::Dense)
    region.dimensions = {
        {region.first + end - begin, ofRow(getStride(operand, form.rowRank))}};
  return region;
}

Region HostLink::find(const Place &place, uint64_t row) const {
  bool isArgument = place.space == Place::Space::Argument;
  const auto &addresses =
      isArgument ? call.argumentAddresses : call.resultAddresses;
  if (place.index >= addresses.size())
    return {};
  unsigned operand =
      place.index + (isArgument ? 0 : signature.arguments.size());
  bool isTensor = getParameter(operand).isTensor;
  // A whole list has scalars even if it has no members.
  bool hasOne = !isTensor && call.form.kind == RowKind::List;
  if (row >= (hasOne ? 1 : call.rows))
    return {};
  return isTensor ? findTensor(operand, addresses[place.index], row)
                  : findScalar(operand, addresses[place.index], row);
}

} // namespace tally
