#include "compiler/targets/tile/poplar/Helpers.h"

using namespace mlir;
using namespace mlir::tally::poplar;

static constexpr StringLiteral bitCastSource = R"(
template <typename To, typename From>
static To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From), "sizes must agree");
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}
)";

static constexpr StringLiteral minimumSource = R"(
// NaN if either is, and -0 is below +0.
static float minimum(float a, float b) {
  if (std::isunordered(a, b))
    return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}
)";

static constexpr StringLiteral maximumSource = R"(
// NaN if either is, and +0 is above -0.
static float maximum(float a, float b) {
  if (std::isunordered(a, b))
    return a + b;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}
)";

// The calls are qualified, since a field may have a helper's name.

Expr Helpers::bitCast(Type to, const Expr &value) {
  usesBitCast = true;
  return call("tally::bitCast<" + getTypeName(to) + ">", value);
}

Expr Helpers::minimum(const Expr &a, const Expr &b) {
  usesMinimum = true;
  return call("tally::minimum", {a, b});
}

Expr Helpers::maximum(const Expr &a, const Expr &b) {
  usesMaximum = true;
  return call("tally::maximum", {a, b});
}

void Helpers::writeDefinitions(raw_ostream &os) const {
  if (!usesBitCast && !usesMinimum && !usesMaximum)
    return;
  os << "\nnamespace tally {\n";
  if (usesBitCast)
    os << bitCastSource;
  if (usesMinimum)
    os << minimumSource;
  if (usesMaximum)
    os << maximumSource;
  os << "\n} // namespace tally\n";
}
