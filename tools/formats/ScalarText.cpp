#include "tools/formats/ScalarText.h"
#include "tools/formats/Bits.h"

#include "tools/formats/Text.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

#include <charconv>
#include <cmath>

using llvm::APFloat;

namespace tally::formats {

static Scalar toScalar(const APFloat &value, DType dtype) {
  return {dtype, value.bitcastToAPInt().getZExtValue()};
}

static double toDouble(Scalar scalar) {
  return APFloat(semanticsOf(scalar.dtype),
                 llvm::APInt(widthOf(scalar.dtype), scalar.bits))
      .convertToDouble();
}

Scalar elementOf(const Tensor &tensor, uint64_t index) {
  Scalar scalar{tensor.dtype};
  size_t size = bytesOf(tensor.dtype);
  std::memcpy(&scalar.bits, tensor.bytes.data.data() + index * size, size);
  return scalar;
}

static llvm::StringRef withoutPlus(llvm::StringRef text) {
  if (!text.starts_with("+-"))
    text.consume_front("+");
  return text;
}

static Scalar parseBool(llvm::StringRef text) {
  if (text.equals_insensitive("true") || text == "1")
    return {DType::Bool, 1};
  if (text.equals_insensitive("false") || text == "0")
    return {DType::Bool, 0};
  fail("{0} is neither true nor false", quote(text));
}

static Scalar parseInteger(llvm::StringRef text, DType dtype) {
  llvm::StringRef number = withoutPlus(text);
  llvm::StringRef digits = number.drop_front(number.starts_with("-"));
  if (digits.empty() || !llvm::all_of(digits, llvm::isDigit))
    fail("{0} is not a whole number, which {1} needs", quote(text),
         nameOf(dtype));
  bool isUnsigned = kindOf(dtype) == DTypeKind::Unsigned;
  auto least = llvm::APSInt::getMinValue(widthOf(dtype), isUnsigned);
  auto most = llvm::APSInt::getMaxValue(widthOf(dtype), isUnsigned);
  llvm::APSInt value(number);
  if (llvm::APSInt::compareValues(value, least) < 0 ||
      llvm::APSInt::compareValues(value, most) > 0)
    fail("{0} is out of range for {1}, which holds {2} to {3}", text,
         nameOf(dtype), least, most);
  return {dtype, value.extOrTrunc(widthOf(dtype)).getZExtValue()};
}

static Scalar parseFloat(llvm::StringRef text, DType dtype) {
  // APFloat alone would take typos such as "1e", and few spellings of NaN.
  llvm::StringRef number = withoutPlus(text);
  double roughly = 0;
  auto [end, error] = std::from_chars(number.begin(), number.end(), roughly);
  if (error == std::errc::invalid_argument || end != number.end())
    fail("{0} is not a number such as 0.5, -1e-3, inf or nan", quote(text));
  const llvm::fltSemantics &semantics = semanticsOf(dtype);
  if (std::isnan(roughly))
    return toScalar(APFloat::getQNaN(semantics), dtype);
  if (std::isinf(roughly)) {
    if (!APFloat::semanticsHasInf(semantics))
      fail("{0} has no infinity", nameOf(dtype));
    return toScalar(APFloat::getInf(semantics, roughly < 0), dtype);
  }

  APFloat value(semantics);
  APFloat::opStatus status = llvm::cantFail(
      value.convertFromString(number, APFloat::rmNearestTiesToEven));
  if (!value.isFinite())
    fail("{0} is out of range for {1}, whose largest value is {2}", text,
         nameOf(dtype),
         formatScalar(toScalar(APFloat::getLargest(semantics), dtype)));
  if (value.isZero() && (status & APFloat::opInexact))
    fail("{0} is out of range for {1}, where it would round to zero", text,
         nameOf(dtype));
  return toScalar(value, dtype);
}

Scalar parseScalar(llvm::StringRef text, DType dtype) {
  if (dtype == DType::Bool)
    return parseBool(text);
  return isFloat(dtype) ? parseFloat(text, dtype) : parseInteger(text, dtype);
}

template <typename Float>
static std::string formatFloat(Float value) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> buffer;
  std::string text(buffer.data(),
                   std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  // Readers of JSON would take "-0" for the integer zero.
  if (std::isfinite(value) && text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return text;
}

std::string formatScalar(Scalar scalar) {
  switch (kindOf(scalar.dtype)) {
  case DTypeKind::Bool:
    return scalar.bits ? "true" : "false";
  case DTypeKind::Signed:
    return std::to_string(
        llvm::SignExtend64(scalar.bits, widthOf(scalar.dtype)));
  case DTypeKind::Unsigned:
    return std::to_string(scalar.bits);
  case DTypeKind::Float:
    return scalar.dtype == DType::F64
               ? formatFloat(toDouble(scalar))
               : formatFloat(static_cast<float>(toDouble(scalar)));
  }
  llvm_unreachable("every kind is handled");
}

std::string formatScalarAsJson(Scalar scalar) {
  if (!isFloat(scalar.dtype))
    return formatScalar(scalar);
  double value = toDouble(scalar);
  std::string text = formatFloat(value);
  return std::isfinite(value) ? text : '"' + text + '"';
}

} // namespace tally::formats
