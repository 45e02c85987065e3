#include "dialect/ScalarRules.h"
#include "dialect/Syntax.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tally;

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> arguments;
  return failure(parser.parseSymbolName(properties.sym_name) ||
                 parseSignature(parser, properties.inputs, properties.outputs,
                                &arguments) ||
                 parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion(), arguments));
}

void KernelOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printSignature(printer, *this, getInputs(), getOutputs(),
                 getBody()->getArguments());
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(),
      {getSymNameAttrName(), getInputsAttrName(), getOutputsAttrName()});
  printer << ' ';
  printer.printRegion(getBodyRegion(), /*printEntryBlockArgs=*/false);
}

void KernelOp::getAsmBlockArgumentNames(Region &region,
                                        OpAsmSetValueNameFn setName) {
  for (auto [argument, parameter] : llvm::zip(
           region.getArguments(), getInputs().getAsRange<ParameterAttr>()))
    setName(argument, parameter.getName());
}

bool tally::isIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

static ParameterAttr findParameter(ArrayAttr parameters, StringAttr name) {
  for (auto parameter : parameters.getAsRange<ParameterAttr>())
    if (parameter.getName() == name)
      return parameter;
  return {};
}

static LogicalResult verifyParameter(KernelOp kernel, ParameterAttr parameter,
                                     bool isResult) {
  auto error = [&] {
    return kernel.emitOpError(isResult ? "result '" : "argument '")
           << parameter.getName().getValue() << "' ";
  };
  Type type = parameter.getType();
  Type element = getElementTypeOrSelf(type);
  if (!isIdentifier(parameter.getName()))
    return error() << "needs a name of letters, digits and underscores that "
                      "does not start with a digit";
  if (element.isUnsignedInteger() || element.isSignedInteger())
    return error() << "has the type " << type
                   << "; write a signless type, and `unsigned` after it if so";
  if (!isScalarType(element))
    return error() << "has the element type " << element
                   << "; a kernel takes i1, i8 to i64, f8E4M3FN, f8E5M2, f16, "
                      "bf16, f32 and f64";
  if (!isScalarType(type) && !isRowType(type))
    return error() << "has the type " << type
                   << "; a kernel sees an array of any shape as one row, "
                   << getRowType(element);
  if (parameter.getIsUnsigned() &&
      (!element.isInteger() || element.isInteger(1)))
    return error() << "cannot be unsigned: its element type is " << element;
  if (parameter.getIsNonNegative() && (isResult || !isa<FloatType>(type)))
    return error() << "cannot be nonnegative: only a float scalar argument can";
  if (TypedAttr value = parameter.getDefaultValue()) {
    if (isResult)
      return error() << "cannot have a default";
    if (!isa<IntegerAttr, FloatAttr>(value) || value.getType() != type)
      return error() << "is " << type << ", but its default is " << value;
  }
  if (!parameter.getInPlace())
    return success();
  if (!isResult)
    return error() << "cannot be in_place: mark the result of that name";
  ParameterAttr input = findParameter(kernel.getInputs(), parameter.getName());
  if (!input || !isRowType(input.getType()))
    return error() << "is in_place, but no row argument has that name";
  if (input.getType() != type ||
      input.getIsUnsigned() != parameter.getIsUnsigned())
    return error() << "is in_place, so it must have its argument's type, "
                   << input.getType()
                   << (input.getIsUnsigned() ? " unsigned" : "");
  return success();
}

static LogicalResult verifyParameters(KernelOp kernel, ArrayAttr parameters,
                                      bool isResult) {
  DenseSet<StringAttr> names;
  for (auto parameter : parameters.getAsRange<ParameterAttr>()) {
    if (failed(verifyParameter(kernel, parameter, isResult)))
      return failure();
    if (!names.insert(parameter.getName()).second)
      return kernel.emitOpError("has two ")
             << (isResult ? "results" : "arguments") << " named '"
             << parameter.getName().getValue() << "'";
  }
  return success();
}

static SmallVector<Type> getTypes(ArrayAttr parameters) {
  return llvm::map_to_vector(
      parameters.getAsRange<ParameterAttr>(),
      [](ParameterAttr parameter) { return parameter.getType(); });
}

LogicalResult KernelOp::verify() {
  if (!isIdentifier(getSymName()))
    return emitOpError("needs a name of letters, digits and underscores that "
                       "does not start with a digit");
  if (failed(verifyParameters(*this, getInputs(), /*isResult=*/false)) ||
      failed(verifyParameters(*this, getOutputs(), /*isResult=*/true)))
    return failure();
  SmallVector<Type> types = getTypes(getInputs());
  if (llvm::none_of(types, isRowType))
    return emitOpError("needs a row argument, which gives the row its length");
  if (getOutputs().empty())
    return emitOpError("has no results");
  if (!llvm::equal(getBody()->getArgumentTypes(), types))
    return emitOpError("has block arguments that differ from its signature");
  return verifyRows(*this);
}

/// Only the last sweep writes, since any row result may lie over an argument.
static LogicalResult verifySweeps(KernelOp kernel) {
  auto sweeps = llvm::to_vector(kernel.getOps<SweepOp>());
  if (sweeps.empty())
    return success();
  Operation &end = kernel.getBody()->back();
  for (Value result : end.getOperands())
    if (isRowType(result.getType()) && result.getDefiningOp() != sweeps.back())
      return end.emitOpError(
          "must take every row from the kernel's last sweep");
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  if (getBody()->empty() || !isa<ReturnOp>(getBody()->back()))
    return emitOpError("must end with tally.return");
  if (failed(verifySweeps(*this)))
    return failure();
  WalkResult result =
      getBodyRegion().walk<WalkOrder::PreOrder>([](Operation *op) {
        if (isa<MapOp, ReduceOp, CheckOp, SweepOp, MergeOp, YieldOp, ReturnOp>(
                op))
          return WalkResult::advance();
        return WalkResult(verifyScalarOp(op));
      });
  return failure(result.wasInterrupted());
}

LogicalResult ReturnOp::verify() {
  ArrayAttr outputs = (*this)->getParentOfType<KernelOp>().getOutputs();
  if (getValues().size() != outputs.size())
    return emitOpError("gives ")
           << getValues().size() << " values, but the kernel declares "
           << outputs.size() << " results";
  for (auto [value, output] :
       llvm::zip(getValues(), outputs.getAsRange<ParameterAttr>()))
    if (value.getType() != output.getType())
      return emitOpError("gives ") << value.getType() << " for result '"
                                   << output.getName().getValue()
                                   << "', which is " << output.getType();
  return success();
}
