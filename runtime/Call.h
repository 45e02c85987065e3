#ifndef TALLY_RUNTIME_CALL_H
#define TALLY_RUNTIME_CALL_H

#include "runtime/Device.h"
#include "runtime/Executable.h"

#include <cstdint>
#include <variant>
#include <vector>

namespace tally {

/// A contiguous array at any address. A scalar in memory has one element.
struct View {
  const Device *device = nullptr;
  void *data = nullptr;
  DType dtype = DType::F32;
  std::vector<uint64_t> shape;
};

/// A scalar passed by value, in the low bits of a word.
struct Scalar {
  DType dtype = DType::F32;
  uint64_t bits = 0;
};

/// Stands for an argument's default value, and for a result that is in place.
struct Omitted {};

using Operand = std::variant<Omitted, View, Scalar>;

/// Operands in the order of the signature. Those at the end may be left out.
struct Call {
  std::vector<Operand> arguments;
  std::vector<Operand> results;
};

/// A call that has passed every check, as the words that plans ask for.
struct BoundCall {
  uint64_t count = 0;
  std::vector<uint64_t> argumentAddresses;
  std::vector<uint64_t> argumentBits;
  std::vector<uint64_t> resultAddresses;
};

/// Throws an Error that names the operand with a wrong type, shape, device or
/// overlap.
BoundCall bind(const Signature &signature, const Call &call,
               const Device &device);

} // namespace tally

#endif // TALLY_RUNTIME_CALL_H
