// What Tally, its peers and the ceilings are asked to do. nvcc reads this file
// as C++17.

#ifndef TALLY_TOOLS_BENCH_WORK_H
#define TALLY_TOOLS_BENCH_WORK_H

#include "tally/DType.h"

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace tally::bench {

enum class Op : uint8_t {
  Sum,
  Min,
  Max,
  Argmax,
  HasNan,
  HasNanOrInf,
  ScaleCheck,
  CombineSum,
  CombineProd,
  CombineMin,
  CombineMax,
  Statistics, ///< examples/statistics.mlir
  Health,
  Var,
  Norm,
};

/// How an op moves memory. The value counts the moves of one tensor's bytes.
enum class Traffic : uint8_t { Read = 1, InPlace = 2, TwoReadsOneWrite = 3 };

struct Work {
  Op op = Op::Sum;
  DType dtype = DType::F32;
  uint64_t count = 0;

  Traffic traffic() const {
    switch (op) {
    case Op::ScaleCheck:
      return Traffic::InPlace;
    case Op::CombineSum:
    case Op::CombineProd:
    case Op::CombineMin:
    case Op::CombineMax:
      return Traffic::TwoReadsOneWrite;
    default:
      return Traffic::Read;
    }
  }
  size_t tensorBytes() const { return count * bytesOf(dtype); }
  size_t movedBytes() const {
    return tensorBytes() * static_cast<size_t>(traffic());
  }
};

/// The kernels in kernels/ that no schedule was tuned on. They read f32 arrays
/// from Operands::a and b, and a mask from `out`.
enum class Fused : uint8_t { Cosine, MaskedError, LogSumExp };

/// The scale of `scale_check`, passed at run time. It changes every element,
/// yet repeating it drives none to zero or Inf.
inline constexpr float scale = -1;

/// The peers that the targets of GPU rows refer to.
inline constexpr const char *cubName = "CUB";
inline constexpr const char *reproducibleName = "reproducible CUB";
inline constexpr const char *thrustName = "thrust::reduce";
inline constexpr const char *bareName = "bare launches";
inline constexpr const char *alignedName = "aligned";

/// Room for the scalar results of one launch.
inline constexpr size_t resultBytes = 256;

/// The device memory of one launch.
struct Operands {
  std::byte *a = nullptr;
  std::byte *b = nullptr;
  std::byte *out = nullptr;
  std::byte *results = nullptr;
};

/// Holds any value of any element type exactly.
using Number = long double;

/// One way to do a piece of work.
struct Contender {
  using Launcher = std::function<void(const Operands &)>;
  using Decoder = std::function<std::vector<Number>(const std::byte *)>;

  std::string name;
  Launcher launch;
  /// The scalar results, in the order of Tally's kernel, given a copy of
  /// Operands::results. Null if there are none.
  Decoder decode = nullptr;
  /// Whether `launch` waits for the device, so that only wall time can be had.
  bool waits = false;
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_WORK_H
