// What a call gives back, and the members of Kernel that take Arguments.

#ifndef TALLY_RESULTS_H
#define TALLY_RESULTS_H

#include "tally/Argument.h"
#include "tally/Kernel.h"

#include <span>

namespace tally {

/// The results to which a call gave no place, in order. They stay on the device
/// while a copy of this lives, which must not be longer than their stream.
class Results {
public:
  Results() = default;

  size_t size() const { return count; }
  /// Only one of them.
  Results operator[](size_t position) const;
  Results operator[](std::string_view name) const;

  /// The memory of the only result, for later work on the same stream.
  const View &view() const;

  /// Waits, and copies to the host. T is a number, a std::vector of numbers, or
  /// a struct with a number for each result. Its types must hold every value of
  /// the results' types.
  template <typename T>
  T get(std::source_location where = std::source_location::current()) const;

private:
  friend class Argument;
  friend class detail::CallMaker;
  struct State;

  size_t countElements(std::source_location where) const;
  void readElements(DType dtype, void *host, std::source_location where) const;
  /// Sets the bits of each value, in the type that it has.
  void readScalars(std::span<Scalar> values, std::source_location where) const;

  std::shared_ptr<const State> state;
  size_t first = 0, count = 0;
};

namespace detail {

// These move from the arguments.
Call makeCall(const Kernel &kernel, std::span<Argument> arguments);
Results launch(const Kernel &kernel, CallSite site,
               std::span<Argument> arguments);
/// Launches if there would be one result, which `wanted` holds.
Results launchForArray(const Kernel &kernel, CallSite site,
                       std::span<Argument> arguments, DType wanted);
void fetch(const Kernel &kernel, CallSite site, std::span<Argument> arguments,
           std::span<Scalar> values);
void preload(const Kernel &kernel, CallSite site,
             std::span<Argument> arguments);

template <typename... Values>
std::array<Argument, sizeof...(Values)> toArguments(Values &&...values) {
  return {Argument(std::forward<Values>(values))...};
}

template <typename T>
inline constexpr bool isVector = false;
template <typename T, typename Allocator>
inline constexpr bool isVector<std::vector<T, Allocator>> = true;

/// Initialises a field of any element type, and notes which type that was.
struct FieldReader {
  template <ElementType T>
  operator T() const {
    value->dtype = dtypeOf<T>;
    T result;
    std::memcpy(static_cast<void *>(&result), &value->bits, sizeof(T));
    return result;
  }

  Scalar *value;
};

template <typename T, typename... Readers>
constexpr size_t countFields() {
  if constexpr (ElementType<T>)
    return 1;
  else if constexpr (requires { T{Readers{}..., FieldReader{}}; })
    return countFields<T, Readers..., FieldReader>();
  else
    return sizeof...(Readers);
}

template <typename T, size_t... fields>
T fill(Scalar *values, std::index_sequence<fields...>) {
  if constexpr (ElementType<T>)
    return FieldReader{values}.operator T();
  else
    return T{FieldReader{values + fields}...};
}

template <typename T, typename Read>
T readAs(Read read) {
  static_assert(ElementType<T> || std::is_aggregate_v<T>,
                "ask for a number, a std::vector or a plain struct of numbers");
  constexpr size_t count = countFields<T>();
  std::array<Scalar, count> values{};
  fill<T>(values.data(), std::make_index_sequence<count>()); // For the types.
  read(values);
  return fill<T>(values.data(), std::make_index_sequence<count>());
}

template <typename T>
T fetchAs(const Kernel &kernel, CallSite site, std::span<Argument> arguments) {
  if constexpr (isVector<T>)
    return launchForArray(kernel, site, arguments,
                          dtypeOf<typename T::value_type>)
        .template get<T>(site.where);
  else
    return readAs<T>([&](std::span<Scalar> values) {
      fetch(kernel, site, arguments, values);
    });
}

} // namespace detail

template <typename T>
T Results::get(std::source_location where) const {
  if constexpr (detail::isVector<T>) {
    using Element = typename T::value_type;
    static_assert(ElementType<Element> && !std::is_same_v<Element, bool>,
                  "ask for a vector of numbers, and of uint8_t for bools");
    T elements(countElements(where));
    readElements(dtypeOf<Element>, elements.data(), where);
    return elements;
  } else {
    return detail::readAs<T>(
        [&](std::span<Scalar> values) { readScalars(values, where); });
  }
}

template <typename... Values>
Results Kernel::operator()(detail::CallSite stream, Values &&...values) const {
  auto arguments = detail::toArguments(std::forward<Values>(values)...);
  return detail::launch(*this, stream, arguments);
}

template <typename T, typename... Values>
T Kernel::fetch(detail::CallSite stream, Values &&...values) const {
  auto arguments = detail::toArguments(std::forward<Values>(values)...);
  return detail::fetchAs<T>(*this, stream, arguments);
}

template <typename... Values>
  requires(!(std::is_same_v<std::decay_t<Values>, Call> || ...))
void Kernel::preload(detail::CallSite stream, Values &&...values) const {
  auto arguments = detail::toArguments(std::forward<Values>(values)...);
  detail::preload(*this, stream, arguments);
}

template <typename... Values>
Call Kernel::makeCall(Values &&...values) const {
  auto arguments = detail::toArguments(std::forward<Values>(values)...);
  return detail::makeCall(*this, arguments);
}

} // namespace tally

#endif // TALLY_RESULTS_H
