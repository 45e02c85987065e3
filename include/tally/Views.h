// Views of the caller's memory. Nothing is copied, and what is const is never
// written.

#ifndef TALLY_VIEWS_H
#define TALLY_VIEWS_H

#include "tally/ElementType.h"

#include <iterator>

struct DLManagedTensorVersioned;

namespace tally {
namespace detail {

/// A span, a vector, an array or the like.
template <typename R>
concept Contiguous = requires(R &range) {
  requires std::is_pointer_v<decltype(std::data(range))>;
  std::size(range);
};

template <Contiguous R>
using ItemOf = std::remove_pointer_t<decltype(std::data(std::declval<R &>()))>;

/// Whether a forwarded R is a temporary like a vector, and not like a span.
template <typename R>
inline constexpr bool ownsAndExpires =
    !std::is_lvalue_reference_v<R> && !std::is_trivially_destructible_v<R>;

View viewDLTensor(const void *tensor);

} // namespace detail

/// An array whose type is known at run time. Strides are in bytes.
inline View view(void *data, DType dtype, std::vector<uint64_t> shape,
                 std::vector<int64_t> strides = {}) {
  return {nullptr, data, dtype, std::move(shape), std::move(strides)};
}

inline View view(const void *data, DType dtype, std::vector<uint64_t> shape,
                 std::vector<int64_t> strides = {}) {
  View result = view(const_cast<void *>(data), dtype, std::move(shape),
                     std::move(strides));
  result.isReadOnly = true;
  return result;
}

template <ElementType T>
View view(T *data, std::vector<uint64_t> shape,
          std::vector<int64_t> strides = {}) {
  using Element = std::remove_cv_t<T>;
  static_assert(sizeof(T) == bytesOf(dtypeOf<Element>));
  return view(data, dtypeOf<Element>, std::move(shape), std::move(strides));
}

template <detail::Contiguous R>
  requires ElementType<detail::ItemOf<R>>
View view(R &&range) {
  static_assert(!detail::ownsAndExpires<R>,
                "the view would outlive this temporary container");
  return view(std::data(range), {uint64_t(std::size(range))});
}

/// One field of one struct.
template <typename S, ElementType T, typename Base>
View field(S *const &one, T Base::*member) {
  return view(one ? &(one->*member) : nullptr, std::vector<uint64_t>());
}

/// One field of each struct of an array.
template <detail::Contiguous R, ElementType T, typename Base>
View field(R &&structs, T Base::*member) {
  static_assert(!detail::ownsAndExpires<R>,
                "the view would outlive this temporary container");
  View result = field(std::data(structs), member);
  result.shape = {uint64_t(std::size(structs))};
  result.strides = {int64_t(sizeof(detail::ItemOf<R>))};
  return result;
}

/// The argument for KernelBuilder::indices: so many elements, and no memory.
inline View indices(uint64_t count) {
  return view(static_cast<const void *>(nullptr), DType::I64, {count}, {0});
}

/// The narrowest type that holds all members, and an integer if they all are.
/// It is f64 if none does, and f32 for no members.
DType commonType(const List &list);

/// A tensor of DLPack 1.x, which stays the caller's to delete. Tally needs no
/// DLPack header, so it works with any that the caller has.
View view(const DLManagedTensorVersioned &tensor);

template <typename DLTensor>
  requires requires(DLTensor tensor) {
    tensor.dtype.lanes;
    tensor.byte_offset;
  }
View view(const DLTensor &tensor) {
  return detail::viewDLTensor(&tensor);
}

} // namespace tally

#endif // TALLY_VIEWS_H
