#ifndef TALLY_ARGUMENT_H
#define TALLY_ARGUMENT_H

#include "tally/Views.h"

#include <optional>
#include <string>

namespace tally {

class Results;
class Stream;
namespace detail {

class CallMaker;

template <typename T>
concept Viewable = requires(T &value) { tally::view(value); };

} // namespace detail

/// Anything in the parentheses of `kernel(stream, ...)`. Unless `arg`, `out` or
/// `carry` says otherwise, a value goes to the kernel's next argument.
class Argument {
public:
  /// A number takes the type of its argument, if it fits.
  Argument(Scalar number) : value(Operand(number)) {}
  template <ElementType T>
  Argument(T number) : Argument(toScalar(number)) {}
  /// The argument's default.
  Argument(Omitted) {}

  /// One element in memory.
  template <ElementType T>
  Argument(T *const &element)
      : value(Operand(view(element, std::vector<uint64_t>()))),
        isPointer(true) {}

  Argument(View array) : value(Operand(std::move(array))) {}
  template <detail::Viewable T>
  Argument(T &&array) : Argument(view(array)) {}
  /// One result of an earlier call on the same stream.
  Argument(const Results &result);

  Argument(List tensors) : value(Operand(std::move(tensors))) {}
  template <detail::Contiguous R>
    requires detail::Viewable<detail::ItemOf<R>>
  Argument(R &&tensors) {
    List &list = std::get<Operand>(value).emplace<List>();
    list.reserve(std::size(tensors));
    for (auto &tensor : tensors)
      list.push_back(view(tensor));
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

  std::variant<Operand, Rows, std::vector<Argument>> value;
  std::optional<std::string> name;
  /// For an earlier result: the stream that its memory belongs to.
  const Stream *owner = nullptr;
  bool isResult = false;
  bool isPointer = false;
};

/// For the argument of this name.
Argument arg(std::string_view name, Argument value);

/// The place for the result of this name, or for the next that has none.
Argument out(std::string_view name, Argument place);
Argument out(Argument place);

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
