// The C++ types that stand for element types.

#ifndef TALLY_ELEMENTTYPE_H
#define TALLY_ELEMENTTYPE_H

#include "tally/Call.h"

#include <concepts>
#include <cstddef>
#include <cstring>
#include <type_traits>

// CUDA's narrow floats, which need no header to be named.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace tally {
namespace detail {

template <typename T>
constexpr auto findDType() {
  if constexpr (requires { requires std::integral<T> && sizeof(T) <= 8; }) {
    DTypeKind kind =
        std::is_signed_v<T> ? DTypeKind::Signed : DTypeKind::Unsigned;
    DType found = DType::Bool;
    for (const DTypeInfo &info : dtypes)
      if (info.kind == kind && info.bytes == sizeof(T))
        found = info.dtype;
    return found;
  } else {
    return nullptr;
  }
}

} // namespace detail

/// The element type that a T holds. Specialise it for a type of your own:
///
///   template <>
///   inline constexpr auto tally::dtypeOf<Half> = tally::DType::F16;
template <typename T>
inline constexpr auto dtypeOf = detail::findDType<T>();

template <>
inline constexpr auto dtypeOf<bool> = DType::Bool;
template <>
inline constexpr auto dtypeOf<std::byte> = DType::U8;
template <>
inline constexpr auto dtypeOf<float> = DType::F32;
template <>
inline constexpr auto dtypeOf<double> = DType::F64;
template <>
inline constexpr auto dtypeOf<__half> = DType::F16;
template <>
inline constexpr auto dtypeOf<__nv_bfloat16> = DType::BF16;
template <>
inline constexpr auto dtypeOf<__nv_fp8_e4m3> = DType::F8E4M3FN;
template <>
inline constexpr auto dtypeOf<__nv_fp8_e5m2> = DType::F8E5M2;

template <typename T>
concept ElementType =
    std::same_as<std::remove_cv_t<decltype(dtypeOf<std::remove_cv_t<T>>)>,
                 DType>;

template <ElementType T>
Scalar toScalar(T value) {
  static_assert(sizeof(T) == bytesOf(dtypeOf<T>));
  Scalar scalar = {dtypeOf<T>, 0};
  std::memcpy(&scalar.bits, &value, sizeof(T));
  return scalar;
}

} // namespace tally

#endif // TALLY_ELEMENTTYPE_H
