#include "runtime/Numbers.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace tally {
namespace {

/// If finite, significand * 2^exponent.
struct Number {
  enum class Kind : uint8_t { Finite, Infinite, NaN };

  Kind kind = Kind::Finite;
  bool isNegative = false;
  uint64_t significand = 0;
  int exponent = 0;
};

uint64_t lowBits(unsigned count) { return UINT64_MAX >> (64 - count); }

/// The bits of a type that count, which leaves out a sign.
unsigned precisionOf(DType dtype) {
  switch (dtype) {
  case DType::Bool:
    return 1;
  case DType::F8E5M2:
    return 3;
  case DType::F8E4M3FN:
    return 4;
  case DType::BF16:
    return 8;
  case DType::F16:
    return 11;
  case DType::F32:
    return 24;
  case DType::F64:
    return 53;
  default:
    return 8 * bytesOf(dtype) - (kindOf(dtype) == DTypeKind::Signed);
  }
}

struct FloatFormat {
  explicit FloatFormat(DType dtype)
      : width(8 * bytesOf(dtype)), fractionBits(precisionOf(dtype) - 1),
        exponentBits(width - 1 - fractionBits),
        leastExponent(2 - (1 << (exponentBits - 1))),
        hasInfinity(dtype != DType::F8E4M3FN),
        pastFinite(hasInfinity ? lowBits(exponentBits) << fractionBits
                               : lowBits(width - 1)) {}

  unsigned width, fractionBits, exponentBits;
  /// Of a normal number.
  int leastExponent;
  bool hasInfinity;
  /// The least magnitude that is not finite, as bits.
  uint64_t pastFinite;
};

Number decodeFloat(uint64_t bits, FloatFormat format) {
  Number number = {.isNegative = (bits >> (format.width - 1) & 1) != 0};
  uint64_t magnitude = bits & lowBits(format.width - 1);
  if (magnitude >= format.pastFinite) {
    number.kind = format.hasInfinity && magnitude == format.pastFinite
                      ? Number::Kind::Infinite
                      : Number::Kind::NaN;
    return number;
  }
  uint64_t steps = std::max<uint64_t>(magnitude >> format.fractionBits, 1) - 1;
  number.significand = magnitude - (steps << format.fractionBits);
  number.exponent =
      format.leastExponent + int(steps) - int(format.fractionBits);
  return number;
}

Number decode(Scalar scalar) {
  if (isFloat(scalar.dtype))
    return decodeFloat(scalar.bits, FloatFormat(scalar.dtype));
  unsigned width = 8 * bytesOf(scalar.dtype);
  uint64_t bits = scalar.bits & lowBits(width);
  if (scalar.dtype == DType::Bool)
    return {.significand = bits != 0};
  if (kindOf(scalar.dtype) == DTypeKind::Signed && bits >> (width - 1))
    return {.isNegative = true, .significand = -bits & lowBits(width)};
  return {.significand = bits};
}

/// value / 2^shift, to nearest even.
uint64_t roundShifted(uint64_t value, int shift) {
  if (shift <= 0)
    return value << -shift;
  if (shift >= 64) // Only a float's 53 bits are shifted so far.
    return 0;
  uint64_t kept = value >> shift, lost = value & lowBits(shift);
  return kept + (lost + (kept & 1) > uint64_t(1) << (shift - 1));
}

std::optional<uint64_t> encodeFloat(Number number, FloatFormat format) {
  uint64_t sign = uint64_t(number.isNegative) << (format.width - 1);
  if (number.kind == Number::Kind::NaN)
    return sign | format.pastFinite | uint64_t(1) << (format.fractionBits - 1);
  if (number.kind == Number::Kind::Infinite)
    return format.hasInfinity ? std::optional(sign | format.pastFinite)
                              : std::nullopt;
  if (number.significand == 0)
    return sign;

  int exponent =
      std::max(number.exponent + int(std::bit_width(number.significand)) - 1,
               format.leastExponent);
  // The leading bit of a normal number carries into the exponent's field.
  uint64_t magnitude =
      (uint64_t(exponent - format.leastExponent) << format.fractionBits) +
      roundShifted(number.significand,
                   exponent - int(format.fractionBits) - number.exponent);
  if (magnitude == 0 || magnitude >= format.pastFinite)
    return std::nullopt;
  return sign | magnitude;
}

std::optional<uint64_t> encodeInteger(Number number, DType dtype) {
  uint64_t greatest = lowBits(precisionOf(dtype));
  if (!number.isNegative && number.significand <= greatest)
    return number.significand;
  if (number.isNegative && kindOf(dtype) == DTypeKind::Signed &&
      number.significand - 1 <= greatest)
    return -number.significand & lowBits(8 * bytesOf(dtype));
  return std::nullopt;
}

std::string toString(Scalar scalar) {
  if (!isFloat(scalar.dtype)) {
    Number number = decode(scalar);
    return (number.isNegative ? "-" : "") + std::to_string(number.significand);
  }
  auto value = std::bit_cast<double>(fit(scalar, DType::F64)->bits);
  std::array<char, 32> text{};
  char *end = scalar.dtype == DType::F32
                  ? std::to_chars(text.begin(), text.end(), float(value)).ptr
                  : std::to_chars(text.begin(), text.end(), value).ptr;
  return {text.begin(), end};
}

} // namespace

bool holdsAll(DType wide, DType narrow) {
  if (precisionOf(wide) < precisionOf(narrow))
    return false;
  if (isFloat(narrow))
    return isFloat(wide) &&
           FloatFormat(wide).exponentBits >= FloatFormat(narrow).exponentBits;
  return kindOf(narrow) != DTypeKind::Signed ||
         kindOf(wide) != DTypeKind::Unsigned;
}

bool isNegativeOrNaN(Scalar number) {
  Number value = decode(number);
  bool isZero = value.kind == Number::Kind::Finite && value.significand == 0;
  return value.kind == Number::Kind::NaN || (value.isNegative && !isZero);
}

std::optional<Scalar> fit(Scalar number, DType to) {
  if (!isKnown(number.dtype))
    return std::nullopt;
  if (number.dtype == to)
    return number;
  std::optional<uint64_t> bits;
  if (isFloat(to))
    bits = encodeFloat(decode(number), FloatFormat(to));
  else if (!isFloat(number.dtype))
    bits = encodeInteger(decode(number), to);
  return bits ? std::optional(Scalar{to, *bits}) : std::nullopt;
}

std::string explainMisfit(Scalar number, DType to) {
  if (!isKnown(number.dtype))
    return "a number of an unknown type does not fit in " +
           std::string(nameOf(to));
  return (isFloat(number.dtype) && !isFloat(to) ? "the float " : "") +
         toString(number) + " does not fit in " + std::string(nameOf(to));
}

} // namespace tally
