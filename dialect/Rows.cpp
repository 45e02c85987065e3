#include "dialect/Syntax.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

/// Each dimension costs a launch some words for every operand.
static constexpr unsigned maxRank = 64;

FailureOr<SmallVector<Stepping>> tally::parseSteppings(AsmParser &parser) {
  SmallVector<Stepping> steppings;
  auto parseOne = [&]() -> ParseResult {
    SMLoc location = parser.getCurrentLocation();
    StringRef keyword;
    if (parser.parseKeyword(&keyword))
      return failure();
    std::optional<Stepping> stepping = symbolizeStepping(keyword);
    if (!stepping)
      return parser.emitError(location)
             << "expected dense, across or strided, not '" << keyword << "'";
    steppings.push_back(*stepping);
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseOne))
    return failure();
  return steppings;
}

void tally::printSteppings(AsmPrinter &printer, ArrayRef<Stepping> steppings) {
  printer << '[';
  llvm::interleaveComma(llvm::map_range(steppings, stringifyStepping), printer);
  printer << ']';
}

LogicalResult RowsAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               RowKind kind, unsigned rowRank,
                               unsigned elementRank,
                               ArrayRef<Stepping> steppings,
                               IntegerType offsets, ArrayAttr mixes,
                               unsigned lengthBits, unsigned rowBits,
                               unsigned columnBits, bool moreColumns) {
  if (elementRank == 0 || elementRank > maxRank || rowRank > maxRank)
    return emitError() << "elementRank must be from 1 to " << maxRank
                       << ", and rowRank no more";
  unsigned raggedRank = kind == RowKind::List ? 0 : 1;
  if (kind != RowKind::Grid && rowRank != raggedRank)
    return emitError() << stringifyRowKind(kind)
                       << " needs rowRank = " << raggedRank << ", not "
                       << rowRank;
  if ((kind == RowKind::Segments) != (offsets != nullptr))
    return emitError() << "segments, and only they, have a type of offsets";
  if (offsets && offsets.getWidth() != 32 && offsets.getWidth() != 64)
    return emitError() << "offsets have 32 or 64 bits, not " << offsets;
  if (mixes && kind != RowKind::Each && kind != RowKind::List)
    return emitError() << "only a list has mixes of types";
  bool hasColumns = kind == RowKind::Grid && rowRank != 0;
  if (!hasColumns && llvm::is_contained(steppings, Stepping::Across))
    return emitError() << "only the rows of a grid can lie across";
  if (!hasColumns &&
      (lengthBits != 63 || rowBits != 0 || columnBits != 0 || moreColumns))
    return emitError() << "only the rows of a grid have rough sizes";
  if (std::max({lengthBits, rowBits, columnBits}) > 63)
    return emitError() << "a size has at most 63 bits";
  return success();
}

RowsAttr KernelOp::getRowsOrFlat() {
  if (RowsAttr rows = getRowsAttr())
    return rows;
  return RowsAttr::get(getContext(), RowKind::Grid, /*rowRank=*/0,
                       /*elementRank=*/1, {}, {}, {}, /*lengthBits=*/63,
                       /*rowBits=*/0, /*columnBits=*/0, /*moreColumns=*/false);
}

SmallVector<ParameterAttr> KernelOp::getParameters() {
  auto parameters = llvm::to_vector(getInputs().getAsRange<ParameterAttr>());
  llvm::append_range(parameters, getOutputs().getAsRange<ParameterAttr>());
  return parameters;
}

Stepping KernelOp::getStepping(unsigned operand) {
  if (RowsAttr rows = getRowsAttr(); rows && !rows.getSteppings().empty())
    return rows.getSteppings()[operand];
  return isRowType(getParameters()[operand].getType()) ? Stepping::Dense
                                                       : Stepping::Strided;
}

SmallVector<SmallVector<Type>> KernelOp::getStorageTypes() {
  SmallVector<ParameterAttr> parameters = getParameters();
  SmallVector<Type> own;
  for (ParameterAttr parameter : parameters)
    own.push_back(getElementTypeOrSelf(parameter.getType()));
  ArrayAttr mixes = getRowsOrFlat().getMixes();
  if (!mixes)
    return {own};

  SmallVector<SmallVector<Type>> all;
  for (ArrayAttr mix : mixes.getAsRange<ArrayAttr>()) {
    auto next = mix.getAsValueRange<TypeAttr>().begin();
    for (auto [type, parameter] : llvm::zip(all.emplace_back(own), parameters))
      if (isRowType(parameter.getType()))
        type = *next++;
  }
  return all;
}

static bool isStorageType(Attribute attribute) {
  auto type = dyn_cast<TypeAttr>(attribute);
  return type && isScalarType(getSignless(type.getValue()));
}

LogicalResult tally::verifyRows(KernelOp kernel) {
  RowsAttr rows = kernel.getRowsOrFlat();
  SmallVector<ParameterAttr> parameters = kernel.getParameters();
  size_t steppings = rows.getSteppings().size();
  if (steppings != 0 && steppings != parameters.size())
    return kernel.emitOpError("has ")
           << parameters.size() << " arguments and results, but its rows have "
           << steppings << " steppings";
  if (!rows.getMixes())
    return success();

  size_t tensors = llvm::count_if(
      parameters, [](ParameterAttr p) { return isRowType(p.getType()); });
  if (rows.getMixes().empty())
    return kernel.emitOpError("has an empty list of mixes");
  for (Attribute mix : rows.getMixes()) {
    auto types = dyn_cast<ArrayAttr>(mix);
    if (!types || types.size() != tensors ||
        !llvm::all_of(types, isStorageType))
      return kernel.emitOpError("needs each mix to list ")
             << tensors << " element types, but one is " << mix;
  }
  return success();
}

Type tally::getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth())
                 : type;
}
