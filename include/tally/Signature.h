#ifndef TALLY_SIGNATURE_H
#define TALLY_SIGNATURE_H

#include "tally/DType.h"

#include <optional>
#include <string>
#include <vector>

namespace tally {

/// An argument or a result.
struct Parameter {
  std::string name;
  DType dtype = DType::F32;
  bool isTensor = false;
  /// For a scalar argument that may be left out: the bits of its value.
  std::optional<uint64_t> defaultBits;
  /// For a result that is written over a tensor argument: which one.
  std::optional<unsigned> inPlaceOf;
  /// For a float scalar argument: refuse it, by value, if negative or NaN.
  bool isNonNegative = false;
  /// For a tensor argument: only its shape is used, so its address may be null.
  bool isUnread = false;

  bool operator==(const Parameter &) const = default;
};

/// How a kernel is called whose operands have fixed ranks, as one converted
/// from linalg has: each dimension of an operand runs along one of these axes.
struct IterationSpace {
  /// As an extent, any. As a dimension's axis, none: its extent is 1.
  static constexpr int64_t none = -1;

  std::vector<int64_t> extents;
  /// The first so many axes count the rows. A row runs over the rest.
  unsigned rowRank = 0;
  /// For each argument, then each result: the axis of each of its dimensions.
  std::vector<std::vector<int64_t>> operandAxes;
  /// The kernel's last arguments receive the extents of these axes.
  std::vector<int64_t> passedExtents;

  bool operator==(const IterationSpace &) const = default;
};

struct Signature {
  std::string name;
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
  std::optional<IterationSpace> space = {};

  bool operator==(const Signature &) const = default;
};

} // namespace tally

#endif // TALLY_SIGNATURE_H
