#ifndef TALLY_ARGUMENT_H
#define TALLY_ARGUMENT_H

#include "tally/Views.h"

#include <memory>
#include <optional>
#include <string>

namespace tally {

class Results;
class Stream;
namespace detail {

class CallMaker;

template <typename T>
concept Viewable = requires(T &value) { tally::view(value); };

/// The commonest operands, in a form that needs no heap.
struct PlainOperand {
  enum class Kind : uint8_t { Omitted, Number, Element, DenseArray };

  template <ElementType T>
  static PlainOperand at(Kind kind, T *data, uint64_t count) {
    using Element = std::remove_cv_t<T>;
    static_assert(sizeof(T) == bytesOf(dtypeOf<Element>));
    return {kind, dtypeOf<Element>, std::is_const_v<T>,
            reinterpret_cast<uintptr_t>(data), count};
  }

  Kind kind = Kind::Omitted;
  DType dtype = DType::F32;
  bool isReadOnly = false;
  /// A number's bits, or an address.
  uint64_t word = 0;
  uint64_t count = 0;
};

} // namespace detail

/// Anything in the parentheses of `kernel(stream, ...)`. Unless `arg`, `out` or
/// `carry` says otherwise, a value goes to the kernel's next argument.
class Argument {
  using Plain = detail::PlainOperand;

public:
  /// A number takes the type of its argument, if it fits.
  Argument(Scalar number)
      : plain{Plain::Kind::Number, number.dtype, false, number.bits} {}
  template <ElementType T>
  Argument(T number) : Argument(toScalar(number)) {}
  /// The argument's default.
  Argument(Omitted) {}

  /// One element in memory.
  template <ElementType T>
  Argument(T *const &element)
      : plain(Plain::at(Plain::Kind::Element, element, 1)) {}

  Argument(View array) : value(Operand(std::move(array))) {}
  template <detail::Viewable T>
  Argument(T &&array) {
    if constexpr (requires { requires ElementType<detail::ItemOf<T>>; })
      plain = Plain::at(Plain::Kind::DenseArray, std::data(array),
                        std::size(array));
    else
      value = Operand(view(array));
    // What was written there would be lost.
    plain.isReadOnly |= detail::ownsAndExpires<T>;
  }
  /// One result of an earlier call on the same stream. This keeps it alive.
  Argument(const Results &result);

  Argument(List tensors) : value(Operand(std::move(tensors))) {}
  template <detail::Contiguous R>
    requires detail::Viewable<detail::ItemOf<R>>
  Argument(R &&tensors) {
    List list;
    list.reserve(std::size(tensors));
    for (auto &tensor : tensors)
      list.push_back(view(tensor));
    value = Operand(std::move(list));
  }

  // How rows are found. These may stand anywhere.
  Argument(Whole rows) : value(Rows(rows)) {}
  Argument(Axes rows) : value(Rows(std::move(rows))) {}
  Argument(Segments rows) : value(Rows(std::move(rows))) {}
  Argument(Each rows) : value(Rows(rows)) {}

  /// Stands for all of these, so their number can be chosen at run time.
  Argument(std::vector<Argument> several) : value(std::move(several)) {}

private:
  friend class detail::CallMaker;
  friend Argument arg(std::string_view name, Argument value);
  friend Argument out(std::string_view name, Argument place);
  friend Argument out(Argument place);

  /// Counts only if there is no `value`.
  Plain plain;
  std::optional<std::variant<Operand, Rows, std::vector<Argument>>> value;
  std::optional<std::string> name;
  /// For an earlier result: the stream that its memory belongs to.
  /// It shares the ownership of that memory.
  std::shared_ptr<const Stream> owner;
  bool isResult = false;
};

/// For the argument of this name.
Argument arg(std::string_view name, Argument value);

/// The place for the result of this name, or for the next that has none.
Argument out(std::string_view name, Argument place);
inline Argument out(Argument place) {
  place.isResult = true;
  return place;
}

/// The next results go to these fields: of one struct, through a pointer, or of
/// a struct for each row or element.
template <typename Structs, typename... Members>
  requires(sizeof...(Members) > 0 &&
           (std::is_member_object_pointer_v<Members> && ...))
Argument out(Structs &&structs, Members... members) {
  return std::vector<Argument>{out(field(structs, members))...};
}

/// Memory that is both the argument and the result of this name, such as a flag
/// or a total that carries over from call to call.
inline Argument carry(std::string_view name, const Argument &place) {
  return std::vector<Argument>{arg(name, place), out(name, place)};
}

} // namespace tally

#endif // TALLY_ARGUMENT_H
