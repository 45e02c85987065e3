// Elements as bits, and back.

#ifndef TALLY_TEST_CONFORMANCE_HARNESS_NUMBERS_H
#define TALLY_TEST_CONFORMANCE_HARNESS_NUMBERS_H

#include "tally/DType.h"
#include "test/conformance/interpreter/Interpreter.h"

namespace conformance {

using tally::DType;

inline constexpr std::array floatTypes = {DType::F8E4M3FN, DType::F8E5M2,
                                          DType::F16,      DType::BF16,
                                          DType::F32,      DType::F64};

constexpr unsigned widthOf(DType dtype) { return 8 * bytesOf(dtype); }
constexpr uint64_t maskOf(DType dtype) {
  return ~uint64_t(0) >> (64 - widthOf(dtype));
}
constexpr uint64_t signBitOf(DType dtype) {
  return uint64_t(1) << (widthOf(dtype) - 1);
}

/// The binary digits of a float type, with the implicit one.
unsigned precisionOf(DType dtype);

/// Rounds to nearest for a float type, and wraps for an integer type.
uint64_t encode(DType dtype, double value);
Array encodeAll(DType dtype, const std::vector<double> &values);

/// Exact for every type.
long double decode(DType dtype, uint64_t bits);

uint64_t canonicalNaN(DType dtype);
/// Infinity, or the largest number of a type that has none.
uint64_t greatest(DType dtype);
uint64_t largestFinite(DType dtype);
uint64_t smallestNormal(DType dtype);

/// The values at which arithmetic tends to go wrong.
Array edgeValues(DType dtype);

/// Every value of an 8- or 16-bit type.
Array allValues(DType dtype);

/// For messages: "1.5 (0x3e00)".
std::string describe(DType dtype, uint64_t bits);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_NUMBERS_H
