// The library's kernels, each in one line:
//
//   float total = tally::lib::sum.fetch<float>(stream, x);

#ifndef TALLY_LIBRARY_H
#define TALLY_LIBRARY_H

#include "tally/Results.h"

namespace tally {

/// A library kernel for all the types that it takes. A call picks the type of
/// its first array; for a list, the narrowest that holds all its members.
class LibraryFunction {
public:
  /// `name` must outlive this.
  constexpr explicit LibraryFunction(std::string_view name) : name(name) {}

  /// As Kernel::fromLibrary, but built once and kept for the process.
  const Kernel &of(DType dtype,
                   std::optional<DType> accumulator = std::nullopt) const;

  // As those of Kernel.

  template <typename... Values>
  Results operator()(detail::CallSite stream, Values &&...values) const {
    auto arguments = detail::toArguments(std::forward<Values>(values)...);
    return detail::launch(pick(arguments, stream.where), stream, arguments);
  }

  template <typename T, typename... Values>
  T fetch(detail::CallSite stream, Values &&...values) const {
    auto arguments = detail::toArguments(std::forward<Values>(values)...);
    return detail::fetchAs<T>(pick(arguments, stream.where), stream, arguments);
  }

  /// Prepares all that a call with these values needs: see Kernel::preload.
  template <typename... Values>
  void preload(detail::CallSite stream, Values &&...values) const {
    auto arguments = detail::toArguments(std::forward<Values>(values)...);
    detail::preload(pick(arguments, stream.where), stream, arguments);
  }

private:
  const Kernel &pick(std::span<const Argument> arguments,
                     std::source_location where) const;

  std::string_view name;
};

namespace lib {

inline constexpr LibraryFunction sum("sum");
inline constexpr LibraryFunction prod("prod");
inline constexpr LibraryFunction min("min");
inline constexpr LibraryFunction max("max");
inline constexpr LibraryFunction any("any");
inline constexpr LibraryFunction all("all");
inline constexpr LibraryFunction argmin("argmin");
inline constexpr LibraryFunction argmax("argmax");
inline constexpr LibraryFunction mean("mean");
inline constexpr LibraryFunction var("var");
inline constexpr LibraryFunction norm("norm");
inline constexpr LibraryFunction hasNaN("has_nan");
inline constexpr LibraryFunction hasNaNOrInf("has_nan_or_inf");
inline constexpr LibraryFunction combineSum("combine_sum");
inline constexpr LibraryFunction combineProd("combine_prod");
inline constexpr LibraryFunction combineMin("combine_min");
inline constexpr LibraryFunction combineMax("combine_max");
inline constexpr LibraryFunction scaleCheck("scale_check");
inline constexpr LibraryFunction unscaleClip("unscale_clip");
inline constexpr LibraryFunction health("health");

} // namespace lib
} // namespace tally

#endif // TALLY_LIBRARY_H
