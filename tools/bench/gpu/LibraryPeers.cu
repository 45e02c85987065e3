// CUB, with 32-bit counts and scratch memory allocated ahead.

#include "tools/bench/Data.h"
#include "tools/bench/gpu/Elements.cuh"
#include "tools/bench/gpu/States.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cub/version.cuh>
#include <thrust/iterator/counting_iterator.h>

#include <cstring>

namespace tally::bench {
namespace {

using cub::DeviceReduce;

template <typename T>
T load(const std::byte *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

Contender::Decoder oneResult(DType dtype) {
  return [=](const std::byte *bytes) {
    return std::vector<Number>{valueOf(dtype, load<uint64_t>(bytes))};
  };
}

/// `call` takes the operands and the size of the scratch memory.
template <typename Call>
Contender cubPeer(const Gpu &gpu, Contender::Decoder decode, Call call) {
  return {cubName,
          [=](const Operands &operands) {
            size_t bytes = gpu.scratchBytes;
            check(call(operands, bytes), "launching CUB");
          },
          std::move(decode)};
}

template <typename T, typename Total, typename Transform, typename Join>
Contender transformReduce(const Work &work, const Gpu &gpu, Transform transform,
                          Join join, Contender::Decoder decode) {
  return cubPeer(gpu, std::move(decode), [=](const Operands &x, size_t &bytes) {
    return DeviceReduce::TransformReduce(gpu.scratch, bytes, as<T>(x.a),
                                         as<Total>(x.results), int(work.count),
                                         join, transform, Total(), gpu.stream);
  });
}

struct Widen {
  template <typename T>
  __device__ float operator()(T x) const {
    return x;
  }
};

struct Square {
  template <typename T>
  __device__ float operator()(T x) const {
    return float(x) * float(x);
  }
};

template <typename T>
Contender sum(const Work &work, const Gpu &gpu) {
  if constexpr (std::is_arithmetic_v<T>) {
    using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    DType wide =
        kindOf(work.dtype) == DTypeKind::Signed ? DType::I64 : DType::U64;
    return cubPeer(gpu, oneResult(isFloat(work.dtype) ? work.dtype : wide),
                   [=](const Operands &x, size_t &bytes) {
                     return DeviceReduce::Sum(gpu.scratch, bytes, as<T>(x.a),
                                              as<Total>(x.results),
                                              unsigned(work.count), gpu.stream);
                   });
  } else {
    return transformReduce<T, float>(work, gpu, Widen(), cuda::std::plus<>(),
                                     oneResult(DType::F32));
  }
}

template <typename T>
Contender extreme(const Work &work, const Gpu &gpu) {
  DType result = work.op == Op::Argmax ? DType::I64 : work.dtype;
  return cubPeer(gpu, oneResult(result), [=](const Operands &x, size_t &bytes) {
    int count = work.count;
    if (work.op == Op::Min)
      return DeviceReduce::Min(gpu.scratch, bytes, as<T>(x.a), as<T>(x.results),
                               count, gpu.stream);
    if (work.op == Op::Max)
      return DeviceReduce::Max(gpu.scratch, bytes, as<T>(x.a), as<T>(x.results),
                               count, gpu.stream);
    return DeviceReduce::ArgMax(gpu.scratch, bytes, as<T>(x.a),
                                as<T>(x.results + sizeof(int64_t)),
                                as<int64_t>(x.results), count, gpu.stream);
  });
}

/// Tests the bits of a float, less its sign.
template <typename Bits>
struct MagnitudeAtLeast {
  Bits least;
  __device__ unsigned operator()(Bits x) const {
    return Bits(x & (Bits(~Bits()) >> 1)) >= least;
  }
};

template <typename Bits>
Contender anyFault(const Work &work, const Gpu &gpu) {
  // In a type without infinities, this is the one NaN.
  Bits least = floatBits(work.dtype, INFINITY);
  if (work.op == Op::HasNan && work.dtype != DType::F8E4M3FN)
    ++least;
  return transformReduce<Bits, unsigned>(
      work, gpu, MagnitudeAtLeast<Bits>{least}, cuda::maximum<>(),
      oneResult(DType::U32));
}

template <typename T>
Contender norm(const Work &work, const Gpu &gpu) {
  return transformReduce<T, float>(
      work, gpu, Square(), cuda::std::plus<>(), [](const std::byte *bytes) {
        return std::vector<Number>{std::sqrt(load<float>(bytes))};
      });
}

/// CUB loads fewer items at once the larger the state is, so an item here is 16
/// bytes of elements.
template <typename T, typename State>
struct StateOfPack {
  const Pack<T> *packs;
  __device__ State operator()(unsigned i) const {
    Pack<T> pack = packs[i];
    unsigned first = i * Pack<T>::size;
    State state = State::of(pack.elements[0], first);
#pragma unroll
    for (unsigned k = 1; k < Pack<T>::size; ++k)
      state = state + State::of(pack.elements[k], first + k);
    return state;
  }
};

template <typename T, typename State>
Contender reduceStates(const Work &work, const Gpu &gpu) {
  auto decode = [=](const std::byte *bytes) {
    return load<State>(bytes).results(work.count);
  };
  return cubPeer(gpu, decode, [=](const Operands &x, size_t &bytes) {
    return DeviceReduce::TransformReduce(
        gpu.scratch, bytes, thrust::counting_iterator<unsigned>(0),
        as<State>(x.results), int(work.count / Pack<T>::size), Add(),
        StateOfPack<T, State>{as<Pack<T>>(x.a)}, State::identity(), gpu.stream);
  });
}

template <typename T, typename Combiner>
Contender transform(const Work &work, const Gpu &gpu) {
  return cubPeer(gpu, nullptr, [=](const Operands &x, size_t &) {
    return cub::DeviceTransform::Transform(
        cuda::std::make_tuple(as<T>(x.a), as<T>(x.b)), as<T>(x.out),
        int(work.count), Combiner(), gpu.stream);
  });
}

} // namespace

std::vector<Contender> libraryPeers(const Work &work, const Gpu &gpu) {
  bool isF32 = work.dtype == DType::F32;
  switch (work.op) {
  case Op::Sum:
    return {withType(work.dtype, [&](auto element) {
      return sum<decltype(element)>(work, gpu);
    })};
  case Op::Min:
  case Op::Max:
  case Op::Argmax:
    return {withType(work.dtype, [&](auto element) {
      return extreme<decltype(element)>(work, gpu);
    })};
  case Op::HasNan:
  case Op::HasNanOrInf:
    if (work.dtype == DType::F64)
      return {anyFault<uint64_t>(work, gpu)};
    if (bytesOf(work.dtype) == 1)
      return {anyFault<uint8_t>(work, gpu)};
    return {isF32 ? anyFault<uint32_t>(work, gpu)
                  : anyFault<uint16_t>(work, gpu)};
  case Op::ScaleCheck:
    return {};
  case Op::CombineSum:
  case Op::CombineProd:
  case Op::CombineMin:
  case Op::CombineMax:
    return {withCombiner(work, [&](auto element, auto combiner) {
      return transform<decltype(element), decltype(combiner)>(work, gpu);
    })};
  case Op::Statistics:
    if (work.tensorBytes() % sizeof(Pack<float>) != 0)
      return {};
    return {isF32 ? reduceStates<float, Statistics>(work, gpu)
                  : reduceStates<__nv_bfloat16, Statistics>(work, gpu)};
  case Op::Health:
    return {isF32 ? reduceStates<float, Health>(work, gpu)
                  : reduceStates<__nv_bfloat16, Health>(work, gpu)};
  case Op::Var:
    return {isF32 ? reduceStates<float, Moments>(work, gpu)
                  : reduceStates<__nv_bfloat16, Moments>(work, gpu)};
  case Op::Norm:
    return {isF32 ? norm<float>(work, gpu) : norm<__nv_bfloat16>(work, gpu)};
  }
  throw Error("unknown op");
}

std::string cudaVersions() {
  using std::to_string;
  return "CUDA " + to_string(CUDART_VERSION / 1000) + "." +
         to_string(CUDART_VERSION % 1000 / 10) + ", CUB " +
         to_string(CUB_MAJOR_VERSION) + "." + to_string(CUB_MINOR_VERSION);
}

} // namespace tally::bench
