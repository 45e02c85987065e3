#include "dialect/Syntax.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr StringLiteral unsignedKeyword = "unsigned";
static constexpr StringLiteral inPlaceKeyword = "in_place";
static constexpr StringLiteral nonNegativeKeyword = "nonnegative";

/// MLIR lets a decimal wrap or become infinite. Hexadecimal gives bits.
static bool keptItsValue(const char *literal, TypedAttr value,
                         bool isUnsigned) {
  if (literal[0] == '0' && literal[1] == 'x')
    return true;
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getValue().isFinite();
  auto integer = dyn_cast<IntegerAttr>(value);
  if (!integer || integer.getType().isInteger(1))
    return true;
  return (literal[0] == '-') ==
         (!isUnsigned && integer.getValue().isNegative());
}

static ParseResult parseDefault(OpAsmParser &parser, Type type, bool isUnsigned,
                                TypedAttr &value) {
  if (failed(parser.parseOptionalEqual()))
    return success();
  if (!isScalarType(type))
    return parser.emitError(parser.getCurrentLocation())
           << "only a scalar can have a default, not " << type;
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseAttribute(value, type))
    return failure();
  if (!keptItsValue(location.getPointer(), value, isUnsigned))
    return parser.emitError(location, "this default is out of range for ")
           << type << (isUnsigned ? " unsigned" : "");
  return success();
}

static ParseResult
parseParameters(OpAsmParser &parser, ArrayAttr &result,
                SmallVectorImpl<OpAsmParser::Argument> *arguments) {
  SmallVector<Attribute> parameters;
  auto parseOne = [&]() -> ParseResult {
    OpAsmParser::Argument argument;
    StringRef name;
    if (arguments ? parser.parseArgument(argument) : parser.parseKeyword(&name))
      return failure();
    if (parser.parseColonType(argument.type))
      return failure();
    if (arguments) {
      name = argument.ssaName.name.drop_front();
      arguments->push_back(argument);
    }
    bool isUnsigned = succeeded(parser.parseOptionalKeyword(unsignedKeyword));
    bool inPlace = succeeded(parser.parseOptionalKeyword(inPlaceKeyword));
    bool isNonNegative =
        succeeded(parser.parseOptionalKeyword(nonNegativeKeyword));
    TypedAttr defaultValue;
    if (parseDefault(parser, argument.type, isUnsigned, defaultValue))
      return failure();
    parameters.push_back(ParameterAttr::get(
        parser.getContext(), parser.getBuilder().getStringAttr(name),
        argument.type, isUnsigned, inPlace, defaultValue, isNonNegative));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseOne))
    return failure();
  result = parser.getBuilder().getArrayAttr(parameters);
  return success();
}

static void printParameters(OpAsmPrinter &printer, ArrayAttr parameters,
                            ValueRange arguments) {
  printer << '(';
  llvm::interleaveComma(llvm::enumerate(parameters.getAsRange<ParameterAttr>()),
                        printer, [&](auto entry) {
                          ParameterAttr parameter = entry.value();
                          if (arguments.empty())
                            printer << parameter.getName().getValue();
                          else
                            printer << arguments[entry.index()];
                          printer << ": " << parameter.getType();
                          if (parameter.getIsUnsigned())
                            printer << ' ' << unsignedKeyword;
                          if (parameter.getInPlace())
                            printer << ' ' << inPlaceKeyword;
                          if (parameter.getIsNonNegative())
                            printer << ' ' << nonNegativeKeyword;
                          if (TypedAttr value = parameter.getDefaultValue()) {
                            printer << " = ";
                            auto integer = dyn_cast<IntegerAttr>(value);
                            if (integer && parameter.getIsUnsigned())
                              printer << integer.getValue().getZExtValue();
                            else
                              printer.printAttributeWithoutType(value);
                          }
                        });
  printer << ')';
}

ParseResult
tally::parseSignature(OpAsmParser &parser, ArrayAttr &inputs,
                      ArrayAttr &outputs,
                      SmallVectorImpl<OpAsmParser::Argument> *arguments) {
  return failure(parseParameters(parser, inputs, arguments) ||
                 parser.parseArrow() ||
                 parseParameters(parser, outputs, nullptr));
}

void tally::printSignature(OpAsmPrinter &printer, Operation *, ArrayAttr inputs,
                           ArrayAttr outputs, ValueRange arguments) {
  printParameters(printer, inputs, arguments);
  printer << " -> ";
  printParameters(printer, outputs, {});
}
