#include "tools/bench/Reference.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <cstring>

namespace tally::bench {
namespace {

/// Counts of the elements that are not finite, and totals over the others.
struct Summary {
  Number nan = 0, inf = 0, zeros = 0, finite = 0, firstBad = -1;
  Number min = INFINITY, max = -INFINITY, argmax = -1;
  Number sum = 0, squares = 0;
  uint64_t wrappedSum = 0;
};

} // namespace

static Summary summarize(const Data &data) {
  Summary total;
  for (auto [bits, index, times] : occurrencesIn(data)) {
    Number value = valueOf(data.dtype, bits);
    if (!std::isfinite(value)) {
      (std::isnan(value) ? total.nan : total.inf) += times;
      if (total.firstBad < 0 || index < total.firstBad)
        total.firstBad = index;
      continue;
    }
    total.finite += times;
    total.zeros += value == 0 ? times : 0;
    total.min = std::min(total.min, value);
    if (value > total.max || (value == total.max && index < total.argmax)) {
      total.max = value;
      total.argmax = index;
    }
    total.sum += value * times;
    total.squares += value * value * times;
    if (!isFloat(data.dtype))
      total.wrappedSum += times * (value < 0 ? int64_t(value) : bits);
  }
  return total;
}

std::vector<ExpectedScalar> expectedScalars(Op op, const Data &a) {
  Summary total = summarize(a);
  Number anyBad = total.nan + total.inf > 0;
  Number mean = total.sum / total.finite;
  Number rounding = a.dtype == DType::F64 ? 1e-12 : 1e-5;
  DType wide = kindOf(a.dtype) == DTypeKind::Unsigned ? DType::U64 : DType::I64;

  switch (op) {
  case Op::Sum:
    if (isFloat(a.dtype))
      return {{"sum", total.sum, rounding}};
    return {{"sum", valueOf(wide, total.wrappedSum)}};
  case Op::Min:
    return {{"min", total.min}};
  case Op::Max:
    return {{"max", total.max}};
  case Op::Argmax:
    return {{"argmax", total.argmax}};
  case Op::HasNan:
    return {{"has_nan", Number(total.nan > 0)}};
  case Op::HasNanOrInf:
    return {{"has_nan_or_inf", anyBad}};
  case Op::ScaleCheck:
    return {{"found", anyBad}, {"overflowed", 0}};
  case Op::Statistics:
    return {{"nan", total.nan},           {"inf", total.inf},
            {"min", total.min},           {"max", total.max},
            {"sum", total.sum, rounding}, {"squares", total.squares, rounding}};
  case Op::Health:
    return {
        {"nan", total.nan},       {"inf", total.inf},
        {"zeros", total.zeros},   {"first_bad", total.firstBad},
        {"min", total.min},       {"max", total.max},
        {"mean", mean, rounding}, {"norm", std::sqrt(total.squares), rounding}};
  case Op::Var:
    return {{"var", total.squares / total.finite - mean * mean, rounding}};
  case Op::Norm:
    return {{"norm", std::sqrt(total.squares), rounding}};
  default:
    return {};
  }
}

std::string compare(llvm::ArrayRef<Number> results,
                    llvm::ArrayRef<ExpectedScalar> expected) {
  if (results.size() != expected.size())
    return llvm::formatv("gave {0} results, not {1}", results.size(),
                         expected.size());

  for (auto [result, right] : llvm::zip(results, expected)) {
    bool close = std::abs(result - right.value) <=
                 right.tolerance * std::abs(right.value);
    if (!close)
      return llvm::formatv("gave {0} = {1}, not {2}", right.name,
                           llvm::format("%.20Lg", result),
                           llvm::format("%.20Lg", right.value));
  }
  return "";
}

/// A sum or product in double rounds to the narrower float types as the exact
/// one does.
static uint64_t expectedElement(Op op, DType dtype, uint64_t a, uint64_t b) {
  Number x = valueOf(dtype, a);
  Number y = valueOf(dtype, b);
  switch (op) {
  case Op::ScaleCheck:
    return std::isfinite(x) ? floatBits(dtype, double(x) * scale) : a;
  case Op::CombineSum:
    if (isFloat(dtype))
      return floatBits(dtype, double(x) + double(y));
    return dtype == DType::Bool ? a | b : a + b;
  case Op::CombineProd:
    return isFloat(dtype) ? floatBits(dtype, double(x) * double(y)) : a * b;
  case Op::CombineMin:
    return y < x ? b : a;
  case Op::CombineMax:
    return y > x ? b : a;
  default:
    llvm_unreachable("the op writes no tensor");
  }
}

std::vector<uint64_t> expectedPeriod(Op op, const Data &a, const Data &b) {
  std::vector<uint64_t> period(a.period.size());
  for (size_t i = 0; i < period.size(); ++i)
    period[i] = expectedElement(op, a.dtype, a.period[i], b.period[i]);
  return period;
}

std::vector<std::byte> pack(DType dtype,
                            const std::vector<uint64_t> &elements) {
  size_t size = bytesOf(dtype);
  std::vector<std::byte> bytes(elements.size() * size);
  for (size_t i = 0; i < elements.size(); ++i)
    std::memcpy(&bytes[i * size], &elements[i], size);
  return bytes;
}

} // namespace tally::bench
