#include "compiler/targets/tile/poplar/Syntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <array>
#include <charconv>

using namespace mlir;
using namespace mlir::tally;
using namespace mlir::tally::poplar;

Expr Expr::plain() const {
  return narrower.empty() ? *this : Expr{narrower, form};
}

bool Expr::mentions(StringRef name) const {
  auto isInWord = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  for (StringRef rest = text; !rest.empty();) {
    rest = rest.drop_until(isInWord);
    if (rest.take_while(isInWord) == name)
      return true;
    rest = rest.drop_while(isInWord);
  }
  return false;
}

static std::string enclose(const Expr &expr, bool isNeeded) {
  return isNeeded ? "(" + expr.text + ")" : expr.text;
}

Expr poplar::call(const Twine &function, ArrayRef<Expr> arguments) {
  auto texts = llvm::map_range(arguments, [](const Expr &e) { return e.text; });
  return {
      (function + "(" + llvm::join(llvm::to_vector(texts), ", ") + ")").str(),
      Form::Postfix};
}

Expr poplar::convert(Type type, const Expr &value) {
  return call(getTypeName(type), value);
}

Expr poplar::subscript(const Expr &array, const Expr &position) {
  return {array.text + "[" + position.text + "]", Form::Postfix};
}

Expr poplar::prefix(StringRef symbol, const Expr &operand) {
  bool isNeeded = operand.form >= Form::Prefix || operand.text.starts_with('-');
  return {symbol.str() + enclose(operand, isNeeded), Form::Prefix};
}

Expr poplar::binary(const Expr &lhs, StringRef symbol, const Expr &rhs) {
  Form form = llvm::StringSwitch<Form>(symbol)
                  .Cases({"*", "/", "%"}, Form::Product)
                  .Cases({"+", "-"}, Form::Sum)
                  .Cases({"&", "|", "^", "<<", ">>"}, Form::Bitwise)
                  .Cases({"&&", "||"}, Form::Logical)
                  .Default(Form::Comparison);
  // Few readers know how the bitwise operators rank, so they stand apart.
  auto isUnclear = [&](const Expr &operand) {
    return operand.form >= form || operand.form == Form::Bitwise ||
           (form == Form::Bitwise && operand.form > Form::Prefix);
  };
  bool isChain =
      lhs.symbol == symbol && form != Form::Comparison && !isUnclear(rhs);
  std::string left = enclose(lhs, isUnclear(lhs) && !isChain) + " ";
  std::string right = " " + enclose(rhs, isUnclear(rhs));
  Expr result{left + symbol.str() + right, form, symbol};
  if (symbol == "==" || symbol == "!=")
    result.opposite = left + (symbol == "==" ? "!=" : "==") + right;
  return result;
}

Expr poplar::logicalNot(const Expr &condition) {
  if (condition.opposite.empty())
    return prefix("!", condition);
  return {condition.opposite, Form::Comparison};
}

Expr poplar::conditional(const Expr &condition, const Expr &ifTrue,
                         const Expr &ifFalse) {
  auto part = [](const Expr &e) {
    return enclose(e, e.form == Form::Conditional);
  };
  auto spell = [&](const Expr &a, const Expr &b) {
    return part(condition) + " ? " + part(a) + " : " + part(b);
  };
  return {.text = spell(ifTrue, ifFalse),
          .form = Form::Conditional,
          .narrower = spell(ifTrue.plain(), ifFalse.plain())};
}

unsigned poplar::getWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

StringRef poplar::getTypeName(Type type) {
  if (type.isF16())
    return "half";
  if (type.isF32())
    return "float";
  switch (type.isIntOrIndex() ? getWidth(type) : 0) {
  case 1:
    return "bool";
  case 8:
    return "uint8_t";
  case 16:
    return "uint16_t";
  case 32:
    return "uint32_t";
  case 64:
    return "uint64_t";
  default:
    return {};
  }
}

Expr poplar::widen(Type type, const Expr &value) {
  Expr narrow = value.plain(), wide = convert(type, narrow);
  if (narrow.form <= Form::Postfix) {
    wide.form = narrow.form;
    wide.narrower = narrow.text;
  }
  return wide;
}

Expr poplar::integerLiteral(const APInt &value) {
  unsigned width = value.getBitWidth();
  uint64_t number = value.getZExtValue();
  if (width == 1)
    return {number ? "true" : "false"};
  std::string digits =
      number < 16384 ? llvm::utostr(number) : "0x" + llvm::utohexstr(number);
  const char *suffix = width == 64 ? "ull" : width == 32 ? "u" : "";
  return {.text = digits + suffix, .narrower = digits};
}

Expr poplar::floatLiteral(float value) {
  // The shortest digits that read back as the same float.
  std::array<char, 32> digits;
  std::string text(
      digits.data(),
      std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  return {text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f")};
}
