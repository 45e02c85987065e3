// Element types and elementwise operators, for the peers.

#ifndef TALLY_TOOLS_BENCH_GPU_ELEMENTS_CUH
#define TALLY_TOOLS_BENCH_GPU_ELEMENTS_CUH

#include "tools/bench/gpu/Kernels.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

namespace tally::bench {

/// The elements of one 16-byte access.
template <typename T>
struct alignas(16) Pack {
  static constexpr unsigned size = 16 / sizeof(T);
  T elements[size];
};

template <typename T>
T *as(std::byte *data) {
  return reinterpret_cast<T *>(data);
}

/// Calls `make` with a value of the type. The benchmark's bools and unsigned
/// integers leave the top bit clear, so the signed kernels serve them too,
/// which saves a third of nvcc's time.
template <typename Make>
Contender withType(DType dtype, Make make) {
  switch (dtype) {
  case DType::Bool:
  case DType::U8:
  case DType::I8:
    return make(int8_t());
  case DType::U16:
  case DType::I16:
    return make(int16_t());
  case DType::U32:
  case DType::I32:
    return make(int32_t());
  case DType::U64:
  case DType::I64:
    return make(int64_t());
  case DType::F16:
    return make(__half());
  case DType::BF16:
    return make(__nv_bfloat16());
  case DType::F32:
    return make(float());
  case DType::F64:
    return make(double());
  default:
    throw Error("no peer takes " + std::string(nameOf(dtype)));
  }
}

struct Add {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Multiply {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>)
      return 1u * a * b; // Promotion to int could overflow.
    else
      return a * b;
  }
};

struct Lesser {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return b < a ? b : a;
  }
};

struct Greater {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return b > a ? b : a;
  }
};

/// A value of the type in which sums and products wrap around.
template <typename T>
auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>)
    return std::make_unsigned_t<T>(value);
  else
    return value;
}

/// Calls `make` with a value of the type and the operator of a combine_* op.
template <typename Make>
Contender withCombiner(const Work &work, Make make) {
  Op op = work.op;
  if (work.dtype == DType::Bool && op == Op::CombineSum)
    op = Op::CombineMax;
  return withType(work.dtype, [&](auto element) {
    if (op == Op::CombineSum)
      return make(wrapping(element), Add());
    if (op == Op::CombineProd)
      return make(wrapping(element), Multiply());
    if (op == Op::CombineMin)
      return make(element, Lesser());
    return make(element, Greater());
  });
}

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_GPU_ELEMENTS_CUH
