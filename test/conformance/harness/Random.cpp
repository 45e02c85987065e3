#include "test/conformance/harness/Random.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/xxhash.h"

#include <algorithm>
#include <cmath>

using namespace conformance;
using namespace tally;

Random::Random(const std::string &seed) : Random(llvm::xxh3_64bits(seed)) {}

uint64_t Random::tame(DType dtype) {
  if (!isFloat(dtype))
    return (bits() | 1) & maskOf(dtype);
  double magnitude = 1 + real() / 8;
  return encode(dtype, pick({magnitude, -1 / magnitude}));
}

uint64_t Random::wide(DType dtype) {
  if (dtype == DType::Bool)
    return oneIn(2) ? 0 : between(1, 255);
  if (!isFloat(dtype))
    return bits() & maskOf(dtype);
  int exponent = static_cast<int>(between(0, 14)) - 6;
  return encode(dtype, std::ldexp(real(), exponent));
}

Array Random::array(DType dtype, size_t size, Flavour flavour) {
  Array edges = edgeValues(dtype);
  Array array(size, pick(edges));
  if (size == 0)
    return array;
  auto somewhere = [&] { return oneIn(3) ? size - 1 : between(0, size - 1); };
  switch (flavour) {
  case Flavour::Tame:
  case Flavour::Needle:
    std::ranges::generate(array, [&] { return tame(dtype); });
    if (flavour == Flavour::Needle)
      array[somewhere()] = pick(edges);
    break;
  case Flavour::Wide:
    std::ranges::generate(array, [&] { return wide(dtype); });
    break;
  case Flavour::Special:
    std::ranges::generate(array,
                          [&] { return oneIn(4) ? pick(edges) : wide(dtype); });
    break;
  case Flavour::Sparse:
    std::ranges::generate(array,
                          [&] { return encode(dtype, pick({0.0, -0.0})); });
    array[somewhere()] = wide(dtype);
    array[somewhere()] = wide(dtype);
    break;
  case Flavour::Ties: {
    Array few = {pick(edges), pick(edges), wide(dtype)};
    std::ranges::generate(array, [&] { return pick(few); });
    break;
  }
  case Flavour::Constant:
    break;
  }
  return array;
}

Array Random::scalar(const Parameter &parameter, Flavour flavour) {
  if (parameter.defaultBits && oneIn(2))
    return {};
  if (!isFloat(parameter.dtype) && oneIn(2))
    return {between(0, 2)};
  if (parameter.isNonNegative)
    return {wide(parameter.dtype) & ~signBitOf(parameter.dtype)};
  return array(parameter.dtype, 1,
               flavour == Flavour::Special ? flavour : Flavour::Wide);
}

Arrays Random::arguments(const Signature &signature, size_t size,
                         Flavour flavour) {
  Arrays arguments;
  for (const Parameter &parameter : signature.arguments)
    arguments.push_back(parameter.isTensor
                            ? array(parameter.dtype, size, flavour)
                            : scalar(parameter, flavour));
  return arguments;
}
