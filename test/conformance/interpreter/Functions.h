// exp, log, tanh and rsqrt as docs/functions.md defines them, on the host's own
// floats. FunctionTest.cpp holds the definitions to their error bounds.

#ifndef TALLY_TEST_CONFORMANCE_INTERPRETER_FUNCTIONS_H
#define TALLY_TEST_CONFORMANCE_INTERPRETER_FUNCTIONS_H

#include <array>
#include <cmath>
#include <limits>
#include <ranges>

namespace conformance::defined {

template <typename F>
struct Constants;

template <>
struct Constants<float> {
  static constexpr float log2e = 0x1.715476p0f, rootHalf = 0x1.6a09e6p-1f;
  static constexpr float ln2High = 0x1.62e43p-1f, ln2Low = -0x1.05c61p-29f;
  static constexpr std::array exp = {0x1p-1f,        0x1.555554p-3f,
                                     0x1.55554ap-5f, 0x1.110d76p-7f,
                                     0x1.6ce77p-10f, 0x1.a9ac14p-13f};
  static constexpr std::array log = {
      -0x1.fffff8p-2f, 0x1.55555p-2f,   -0x1.000438p-2f,
      0x1.99a42ap-3f,  -0x1.5423bep-3f, 0x1.226aacp-3f,
      -0x1.0f5136p-3f, 0x1.08832ap-3f,  -0x1.383f5cp-4f};
};

template <>
struct Constants<double> {
  static constexpr double log2e = 0x1.71547652b82fep0;
  static constexpr double rootHalf = 0x1.6a09e667f3bcdp-1;
  static constexpr double ln2High = 0x1.62e42fefa39efp-1;
  static constexpr double ln2Low = 0x1.abc9e3b39803fp-56;
  static constexpr std::array exp = {0x1p-1,
                                     0x1.5555555555559p-3,
                                     0x1.555555555555ap-5,
                                     0x1.111111110f71fp-7,
                                     0x1.6c16c16c1517ep-10,
                                     0x1.a01a01af3af53p-13,
                                     0x1.a01a01a07b338p-16,
                                     0x1.71ddfb5ebb638p-19,
                                     0x1.27e51076b370cp-22,
                                     0x1.af574bdf44a0ap-26,
                                     0x1.1edc05171acf8p-29};
  static constexpr std::array log = {
      -0x1.0000000000003p-1, 0x1.5555555555558p-2,  -0x1.fffffffffe2a4p-3,
      0x1.999999999bb87p-3,  -0x1.55555556b7ee2p-3, 0x1.24924923edc49p-3,
      -0x1.ffffff0e71796p-4, 0x1.c71c7161f47a9p-4,  -0x1.9999c58b07742p-4,
      0x1.745d4d99bf91p-4,   -0x1.5550c0248c1bap-4, 0x1.3b0a855854157p-4,
      -0x1.24d884633ded5p-4, 0x1.11d7bc2bf706ap-4,  -0x1.fba4d65248fcep-5,
      0x1.cfe286a5faf26p-5,  -0x1.d098163be22bap-5, 0x1.0ad8382648f36p-4,
      -0x1.ec255bb1833aap-5, 0x1.aeb173e6de245p-6};
};

template <typename F, size_t size>
F horner(const std::array<F, size> &coefficients, F x) {
  F sum = 0;
  for (F coefficient : std::views::reverse(coefficients))
    sum = std::fma(sum, x, coefficient);
  return sum;
}

template <typename F>
struct Reduced {
  explicit Reduced(F x) {
    using C = Constants<F>;
    // The sum has no fraction bits, so the exact product is rounded once.
    constexpr F big = F(1.5) / std::numeric_limits<F>::epsilon();
    F whole = std::fma(x, C::log2e, big) - big;
    n = static_cast<int>(whole);
    r = std::fma(-whole, C::ln2Low, std::fma(-whole, C::ln2High, x));
    e = horner(C::exp, r);
  }

  int n;
  F r, e;
};

template <typename F>
F exp(F x) {
  if (std::isnan(x))
    return x;
  if (std::abs(x) > 1000)
    return x < 0 ? 0 : INFINITY;
  auto [n, r, e] = Reduced(x);
  return std::ldexp(std::fma(std::fma(e, r, F(1)), r, F(1)), n);
}

template <typename F>
F tanh(F x) {
  if (std::isnan(x))
    return x;
  auto [n, r, e] = Reduced(2 * std::fmin(std::abs(x), F(20)));
  F scale = std::ldexp(F(1), n);
  F t = std::fma(std::fma(r * r, e, r), scale, scale - 1);
  return std::copysign(t / (t + 2), x);
}

template <typename F>
F log(F x) {
  using C = Constants<F>;
  if (x == 0)
    return -INFINITY;
  if (x < 0 || !std::isfinite(x))
    return x < 0 ? NAN : x;
  int n = 0;
  F m = std::frexp(x, &n);
  if (m < C::rootHalf) {
    m *= 2;
    --n;
  }
  F f = m - 1;
  F tail = std::fma(horner(C::log, f) * f, f, F(n) * C::ln2Low);
  return std::fma(F(n), C::ln2High, f + tail);
}

template <typename F>
F rsqrt(F x) {
  return 1 / std::sqrt(x);
}

} // namespace conformance::defined

#endif // TALLY_TEST_CONFORMANCE_INTERPRETER_FUNCTIONS_H
