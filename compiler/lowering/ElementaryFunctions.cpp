#include "compiler/lowering/ElementaryFunctions.h"
#include "compiler/lowering/Casts.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::tally;
using arith::CmpFPredicate;

// Minimax fits of (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2, and of
// (ln(1 + f) - f) / f^2 for sqrt(1/2) <= 1 + f <= sqrt(2). Lowest power first.
static constexpr double expOfF32[] = {0x1p-1,        0x1.555554p-3,
                                      0x1.55554ap-5, 0x1.110d76p-7,
                                      0x1.6ce77p-10, 0x1.a9ac14p-13};
static constexpr double expOfF64[] = {0x1p-1,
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
static constexpr double logOfF32[] = {
    -0x1.fffff8p-2, 0x1.55555p-2,   -0x1.000438p-2,
    0x1.99a42ap-3,  -0x1.5423bep-3, 0x1.226aacp-3,
    -0x1.0f5136p-3, 0x1.08832ap-3,  -0x1.383f5cp-4};
static constexpr double logOfF64[] = {
    -0x1.0000000000003p-1, 0x1.5555555555558p-2,  -0x1.fffffffffe2a4p-3,
    0x1.999999999bb87p-3,  -0x1.55555556b7ee2p-3, 0x1.24924923edc49p-3,
    -0x1.ffffff0e71796p-4, 0x1.c71c7161f47a9p-4,  -0x1.9999c58b07742p-4,
    0x1.745d4d99bf91p-4,   -0x1.5550c0248c1bap-4, 0x1.3b0a855854157p-4,
    -0x1.24d884633ded5p-4, 0x1.11d7bc2bf706ap-4,  -0x1.fba4d65248fcep-5,
    0x1.cfe286a5faf26p-5,  -0x1.d098163be22bap-5, 0x1.0ad8382648f36p-4,
    -0x1.ec255bb1833aap-5, 0x1.aeb173e6de245p-6};

namespace {

struct Format {
  int fractionBits, bias;
  /// What is left of ln(2) once it is rounded to this format.
  double ln2Low;
  /// At this distance from 0, exp is already 0 or infinite.
  double expLimit;
  ArrayRef<double> exp, log;
};

constexpr Format f32 = {23, 127, -0x1.05c61p-29, 104, expOfF32, logOfF32};
constexpr Format f64 = {52,  1023,     0x1.abc9e3b39803fp-56,
                        746, expOfF64, logOfF64};

/// Arithmetic on one float type, scalar or vector.
class Floats {
public:
  Floats(CodeBuilder &b, Type type)
      : format(getBitWidth(type) == 32 ? f32 : f64), b(b), type(type) {}

  /// A value, or a constant to be rounded to the type.
  struct Operand {
    Operand(Value value) : value(value) {}
    Operand(double constant) : constant(constant) {}
    Value value;
    double constant = 0;
  };

  APFloat round(double constant) const {
    return convertFloat(APFloat(constant), type);
  }
  Value get(Operand x) {
    return x.value ? x.value : b.real(type, round(x.constant));
  }

  Value add(Value x, Operand y) { return arith::AddFOp::create(b, x, get(y)); }
  Value mul(Value x, Operand y) { return arith::MulFOp::create(b, x, get(y)); }
  Value div(Operand x, Value y) { return arith::DivFOp::create(b, get(x), y); }
  Value min(Value x, Operand y) {
    return arith::MinimumFOp::create(b, x, get(y));
  }
  Value max(Value x, Operand y) {
    return arith::MaximumFOp::create(b, x, get(y));
  }
  Value fma(Value x, Operand y, Operand z) {
    Value factor = get(y);
    return math::FmaOp::create(b, x, factor, get(z));
  }
  Value compare(CmpFPredicate predicate, Value x, Operand y) {
    return arith::CmpFOp::create(b, predicate, x, get(y));
  }
  Value select(Value condition, Operand x, Operand y) {
    Value ifTrue = get(x);
    return b.select(condition, ifTrue, get(y));
  }

  Value horner(ArrayRef<double> coefficients, Value x) {
    Value sum = get(coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = fma(sum, x, coefficient);
    return sum;
  }

  /// The power of two whose exponent field is the low bits of `exponent`.
  Value fromExponent(Value exponent) {
    return b.fromBits(b.shl(exponent, format.fractionBits), type);
  }

  const Format &format;

private:
  CodeBuilder &b;
  Type type;
};

/// x = n ln(2) + r, and e^r = 1 + r + r^2 tail.
struct Reduced {
  /// An integer with n and twice the bias in its low bits.
  Value exponent;
  Value r, tail;
};

} // namespace

static Reduced reduce(CodeBuilder &b, Floats &f, Value x) {
  // A sum of this size has no fraction, so the addition rounds to an integer.
  double shift = std::ldexp(1.5, f.format.fractionBits) + 2 * f.format.bias;
  Value shifted = f.fma(x, std::numbers::log2e, shift);
  Value n = f.add(shifted, -shift);
  Value r = f.fma(n, -f.format.ln2Low, f.fma(n, -std::numbers::ln2, x));
  return {b.toBits(shifted), r, f.horner(f.format.exp, r)};
}

Value mlir::tally::emitExp(CodeBuilder &b, Value x) {
  Floats f(b, x.getType());
  double limit = f.format.expLimit;
  auto [exponent, r, tail] = reduce(b, f, f.max(f.min(x, limit), -limit));
  Value power = f.fma(f.fma(tail, r, 1), r, 1);
  // 2^n may be out of range, but its halves are not. Only the second rounds.
  Value half = b.shr(exponent, 1);
  power = f.mul(power, f.fromExponent(half));
  return f.mul(power, f.fromExponent(b.sub(exponent, half)));
}

/// t / (t + 2) for t = e^2|x| - 1, which is found without cancellation.
Value mlir::tally::emitTanh(CodeBuilder &b, Value x) {
  constexpr double roundsToOne = 20;
  Floats f(b, x.getType());
  Value size = f.min(math::AbsFOp::create(b, x), roundsToOne);
  auto [exponent, r, tail] = reduce(b, f, f.add(size, size));
  Value scale = f.fromExponent(b.sub(exponent, f.format.bias));
  Value fraction = f.fma(f.mul(r, r), tail, r);
  Value t = f.fma(fraction, scale, f.add(scale, -1));
  Value bits = b.toBits(f.div(t, f.add(t, 2)));
  return b.fromBits(b.bitOr(bits, getSignBit(b, x)), x.getType());
}

Value mlir::tally::emitLog(CodeBuilder &b, Value x) {
  Type type = x.getType();
  Floats f(b, type);
  int fractionBits = f.format.fractionBits;
  Value isSubnormal =
      f.compare(CmpFPredicate::OLT, x, std::ldexp(1, 1 - f.format.bias));
  Value bits =
      b.toBits(f.select(isSubnormal, f.mul(x, std::ldexp(1, fractionBits)), x));

  // x = 2^n m, with m from sqrt(1/2) to sqrt(2).
  APInt least = f.round(std::numbers::sqrt2 / 2).bitcastToAPInt();
  Value exponent = b.shrSigned(b.sub(bits, least.getSExtValue()), fractionBits);
  Value m = b.fromBits(b.sub(bits, b.shl(exponent, fractionBits)), type);
  // Few vector units convert 64-bit integers.
  Value n =
      arith::SIToFPOp::create(b, type, b.resize(exponent, b.getI32Type()));
  n = f.select(isSubnormal, f.add(n, -fractionBits), n);

  Value r = f.add(m, -1);
  Value product = f.mul(f.horner(f.format.log, r), r);
  Value tail = f.fma(product, r, f.mul(n, f.format.ln2Low));
  Value result = f.fma(n, std::numbers::ln2, f.add(r, tail));

  result = f.select(f.compare(CmpFPredicate::OLT, x, INFINITY), result, x);
  result = f.select(f.compare(CmpFPredicate::OEQ, x, 0), -INFINITY, result);
  return f.select(f.compare(CmpFPredicate::OLT, x, 0), NAN, result);
}

Value mlir::tally::emitRsqrt(CodeBuilder &b, Value x) {
  return Floats(b, x.getType()).div(1, math::SqrtOp::create(b, x));
}
