#include "tools/bench/Data.h"
#include "tools/formats/Bits.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>
#include <random>

using llvm::APFloat;

namespace tally::bench {

/// A prime number of 16-byte vectors in any type, so that an element taken from
/// the wrong block or thread differs from the right one.
static constexpr uint64_t periodLength = 16 * 4099;

Number valueOf(DType dtype, uint64_t bits) {
  llvm::APInt element = llvm::APInt(64, bits).trunc(widthOf(dtype));
  if (isFloat(dtype))
    return APFloat(semanticsOf(dtype), element).convertToDouble();
  if (kindOf(dtype) == DTypeKind::Signed)
    return element.getSExtValue();
  return element.getZExtValue();
}

uint64_t floatBits(DType dtype, double value) {
  APFloat rounded(value);
  bool inexact = false;
  rounded.convert(semanticsOf(dtype), APFloat::rmNearestTiesToEven, &inexact);
  return rounded.bitcastToAPInt().getZExtValue();
}

std::vector<Occurrences> occurrencesIn(const Data &data) {
  uint64_t length = data.period.size();
  std::vector<Occurrences> all;
  all.reserve(length + data.planted.size());
  for (uint64_t i = 0; i < length; ++i)
    all.push_back(
        {data.period[i], i, llvm::divideCeil(data.count - i, length)});
  for (auto [index, bits] : data.planted) {
    Occurrences &replaced = all[index % length];
    --replaced.times;
    if (replaced.firstIndex == index)
      replaced.firstIndex += length;
    all.push_back({bits, index, 1});
  }
  std::erase_if(all, [](const Occurrences &some) { return some.times == 0; });
  return all;
}

Data sliceOf(const Data &data, uint64_t first, uint64_t count) {
  Data slice{data.dtype, count, data.period, {}};
  std::ranges::rotate(slice.period,
                      slice.period.begin() + first % slice.period.size());
  for (auto [index, bits] : data.planted)
    slice.planted[index - first] = bits;
  return slice;
}

/// The bits of values at or beyond both ends of the random ones.
static std::pair<uint64_t, uint64_t> extremesOf(DType dtype) {
  uint64_t ones = llvm::maxUIntN(widthOf(dtype));
  switch (kindOf(dtype)) {
  case DTypeKind::Bool:
    return {0, 1};
  case DTypeKind::Signed:
    return {ones / 2 + 1, ones / 2};
  case DTypeKind::Unsigned:
    return {0, ones / 2};
  case DTypeKind::Float:
    return {floatBits(dtype, -2), floatBits(dtype, 5)};
  }
  llvm_unreachable("unknown kind of type");
}

static uint64_t randomBits(DType dtype, std::mt19937_64 &random) {
  if (isFloat(dtype))
    return floatBits(dtype, std::uniform_real_distribution(-1.0, 3.0)(random));
  if (dtype == DType::Bool)
    return random() & 1;
  uint64_t ones = llvm::maxUIntN(widthOf(dtype));
  auto [least, greatest] = extremesOf(dtype);
  uint64_t between = ((greatest - least) & ones) - 1;
  return (least + 1 + random() % between) & ones;
}

Data randomData(DType dtype, uint64_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> period(std::min(count, periodLength));
  for (uint64_t &bits : period)
    bits = randomBits(dtype, random);
  return {dtype, count, std::move(period), {}};
}

void plantExtremes(Data &data) {
  auto [least, greatest] = extremesOf(data.dtype);
  data.planted[data.count / 3] = least;
  data.planted[data.count / 7 * 6] = greatest;
}

void addFaults(Data &data) {
  size_t index = 0;
  for (double fault : {-INFINITY, NAN, INFINITY, 0.0f})
    data.period[index += data.period.size() / 5] = floatBits(data.dtype, fault);
}

} // namespace tally::bench
