#include "test/conformance/harness/Numbers.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>
#include <numeric>
#include <sstream>

using namespace conformance;
using llvm::APFloat;

static const llvm::fltSemantics &semanticsOf(DType dtype) {
  switch (dtype) {
  case DType::F8E4M3FN:
    return APFloat::Float8E4M3FN();
  case DType::F8E5M2:
    return APFloat::Float8E5M2();
  case DType::F16:
    return APFloat::IEEEhalf();
  case DType::BF16:
    return APFloat::BFloat();
  case DType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

static uint64_t bitsOf(const APFloat &value) {
  return value.bitcastToAPInt().getZExtValue();
}

unsigned conformance::precisionOf(DType dtype) {
  return APFloat::semanticsPrecision(semanticsOf(dtype));
}

uint64_t conformance::encode(DType dtype, double value) {
  if (!isFloat(dtype))
    return static_cast<int64_t>(value) & maskOf(dtype);
  APFloat number(value);
  bool losesInfo = false;
  number.convert(semanticsOf(dtype), APFloat::rmNearestTiesToEven, &losesInfo);
  return bitsOf(number);
}

Array conformance::encodeAll(DType dtype, const std::vector<double> &values) {
  Array array;
  for (double value : values)
    array.push_back(encode(dtype, value));
  return array;
}

long double conformance::decode(DType dtype, uint64_t bits) {
  llvm::APInt integer(widthOf(dtype), bits);
  if (isFloat(dtype))
    return APFloat(semanticsOf(dtype), integer).convertToDouble();
  if (kindOf(dtype) == tally::DTypeKind::Signed)
    return integer.getSExtValue();
  return dtype == DType::Bool ? bits != 0 : bits;
}

uint64_t conformance::canonicalNaN(DType dtype) {
  return bitsOf(APFloat::getQNaN(semanticsOf(dtype)));
}

uint64_t conformance::greatest(DType dtype) {
  return largestFinite(dtype) + APFloat::semanticsHasInf(semanticsOf(dtype));
}

uint64_t conformance::largestFinite(DType dtype) {
  return bitsOf(APFloat::getLargest(semanticsOf(dtype)));
}

uint64_t conformance::smallestNormal(DType dtype) {
  return bitsOf(APFloat::getSmallestNormalized(semanticsOf(dtype)));
}

static Array floatEdges(DType dtype) {
  uint64_t one = encode(dtype, 1), half = encode(dtype, 0.5);
  uint64_t normal = smallestNormal(dtype);
  uint64_t lastFraction =
      encode(dtype, std::ldexp(1, precisionOf(dtype) - 1)) - 1;
  Array edges = {0,
                 1,
                 normal - 1,
                 normal,
                 half - 1,
                 half,
                 one - 1,
                 one,
                 one + 1,
                 encode(dtype, 1.5),
                 encode(dtype, 2),
                 encode(dtype, 2.5),
                 lastFraction,
                 largestFinite(dtype),
                 greatest(dtype),
                 greatest(dtype) + 1,
                 canonicalNaN(dtype),
                 canonicalNaN(dtype) | 5};
  for (uint64_t positive : Array(edges))
    edges.push_back(positive | signBitOf(dtype));
  return edges;
}

static Array integerEdges(DType dtype) {
  uint64_t width = widthOf(dtype), sign = signBitOf(dtype);
  uint64_t halfWord = uint64_t(1) << width / 2;
  Array edges = {0, sign};
  for (uint64_t positive :
       Array{1, 2, 3, 7, width - 1, width, width + 1, halfWord - 1, halfWord,
             halfWord + 1, sign - 1})
    edges.insert(edges.end(), {positive, -positive & maskOf(dtype)});
  return edges;
}

Array conformance::edgeValues(DType dtype) {
  if (dtype == DType::Bool)
    return {0, 1, 2, 0x80, 0xFF};
  return isFloat(dtype) ? floatEdges(dtype) : integerEdges(dtype);
}

Array conformance::allValues(DType dtype) {
  Array values(maskOf(dtype) + 1);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::string conformance::describe(DType dtype, uint64_t bits) {
  std::ostringstream text;
  text.precision(isFloat(dtype) ? 9 : 20);
  text << decode(dtype, bits) << " (0x" << std::hex << bits << ')';
  return text.str();
}
