// The ops that go over a row: map, reduce, check, sweep and merge.

#include "dialect/Dialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

static SmallVector<Type> getElementTypes(TypeRange rows) {
  return llvm::map_to_vector(
      rows, [](Type row) { return getElementTypeOrSelf(row); });
}

static LogicalResult verifyBody(Operation *op, Region &region, StringRef name,
                                TypeRange arguments, TypeRange yielded) {
  Block &block = region.front();
  if (!llvm::equal(block.getArgumentTypes(), arguments))
    return op->emitOpError("needs its ")
           << name << " to take (" << arguments << "), but it takes ("
           << block.getArgumentTypes() << ")";
  auto yield = block.empty() ? YieldOp() : dyn_cast<YieldOp>(block.back());
  if (!yield)
    return op->emitOpError("needs its ") << name << " to end with tally.yield";
  if (!llvm::equal(yield.getOperandTypes(), yielded))
    return yield.emitOpError("gives (")
           << yield.getOperandTypes() << "), but the " << name << " must give ("
           << yielded << ")";
  return success();
}

static LogicalResult verifyCombiner(Operation *op, Region &combiner,
                                    TypeRange state) {
  SmallVector<Type> twoStates(state);
  llvm::append_range(twoStates, state);
  return verifyBody(op, combiner, "combiner", twoStates, state);
}

ParseResult MapOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> elements;
  auto parseInput = [&]() -> ParseResult {
    OpAsmParser::Argument &element = elements.emplace_back();
    OpAsmParser::UnresolvedOperand input;
    Type type;
    if (parser.parseArgument(element) || parser.parseEqual() ||
        parser.parseOperand(input) || parser.parseColonType(type))
      return failure();
    element.type = getElementTypeOrSelf(type);
    return parser.resolveOperand(input, type, state.operands);
  };
  return failure(
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseInput) ||
      parser.parseArrowTypeList(state.types) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*state.addRegion(), elements));
}

void MapOp::print(OpAsmPrinter &printer) {
  printer << " (";
  llvm::interleaveComma(llvm::zip(getBody()->getArguments(), getInputs()),
                        printer, [&](auto pair) {
                          auto [element, input] = pair;
                          printer << element << " = " << input << " : "
                                  << input.getType();
                        });
  printer << ')';
  printer.printArrowTypeList(getResultTypes());
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs());
  printer << ' ';
  printer.printRegion(getElement(), /*printEntryBlockArgs=*/false);
}

LogicalResult MapOp::verifyRegions() {
  return verifyBody(*this, getElement(), "body",
                    getElementTypes(getInputs().getTypes()),
                    getElementTypes(getResultTypes()));
}

ParseResult ReduceOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> inputs, init;
  SmallVector<Type> rows;
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseOperandList(inputs))
    return failure();
  bool hasInit = succeeded(parser.parseOptionalKeyword("init"));
  if ((hasInit && parser.parseOperandList(init, AsmParser::Delimiter::Paren)) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonTypeList(rows) ||
      parser.resolveOperands(inputs, rows, location, state.operands))
    return failure();
  state.addTypes(getElementTypes(rows));
  if (hasInit && init.size() != rows.size())
    return parser.emitError(location, "the state has ")
           << rows.size() << " fields, but init has " << init.size();
  if (hasInit &&
      parser.resolveOperands(init, state.types, location, state.operands))
    return failure();
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int32_t>(inputs.size()), static_cast<int32_t>(init.size())};
  return parser.parseRegion(*state.addRegion());
}

void ReduceOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getInputs();
  if (!getInit().empty())
    printer << " init(" << getInit() << ')';
  printer.printOptionalAttrDict((*this)->getAttrs(),
                                {getOperandSegmentSizeAttr()});
  printer << " : " << getInputs().getTypes() << ' ';
  printer.printRegion(getCombiner());
}

LogicalResult ReduceOp::verify() {
  SmallVector<Type> state = getElementTypes(getInputs().getTypes());
  if (state.empty())
    return emitOpError("needs at least one row");
  if (!llvm::equal(getResultTypes(), state))
    return emitOpError("joins states of (")
           << state << "), but its results are (" << getResultTypes() << ")";
  if (!getInit().empty() && !llvm::equal(getInit().getTypes(), state))
    return emitOpError("joins states of (")
           << state << "), but init is (" << getInit().getTypes() << ")";
  return success();
}

LogicalResult ReduceOp::verifyRegions() {
  return verifyCombiner(*this, getCombiner(), getResultTypes());
}

LogicalResult CheckOp::verify() {
  Type element = getElementTypeOrSelf(getInput());
  if (!isa<FloatType>(element))
    return emitOpError("needs a row of floats: ")
           << element << " has no NaN or Inf";
  return success();
}

bool tally::isOnlyForElements(Operation *op) {
  return isa<IndexOp, MemberOp, MemberStartOp, AsStoredOp>(op);
}

static LogicalResult verifyInElementBody(Operation *op) {
  Operation *parent = op->getParentOp();
  if (!isa_and_present<MapOp, SweepOp>(parent) ||
      op->getParentRegion() != &parent->getRegion(0))
    return op->emitOpError("belongs in the body of a tally.map; to use it in a "
                           "combiner, make it a field of the state");
  return success();
}

LogicalResult IndexOp::verify() { return verifyInElementBody(*this); }
LogicalResult MemberOp::verify() { return verifyInElementBody(*this); }
LogicalResult MemberStartOp::verify() { return verifyInElementBody(*this); }

std::optional<unsigned> AsStoredOp::findArgument() {
  ArrayAttr inputs = (*this)->getParentOfType<KernelOp>().getInputs();
  for (auto [position, input] :
       llvm::enumerate(inputs.getAsRange<ParameterAttr>()))
    if (input.getName() == getArgument())
      return position;
  return std::nullopt;
}

LogicalResult AsStoredOp::verify() {
  if (failed(verifyInElementBody(*this)))
    return failure();
  std::optional<unsigned> position = findArgument();
  Block *kernel = (*this)->getParentOp()->getBlock();
  Type row = getRowType(getType());
  if (!position || kernel->getArgument(*position).getType() != row)
    return emitOpError("needs the name of an argument that is a ")
           << row << ", not '" << getArgument() << "'";
  return success();
}

Value SweepOp::getPartial() {
  if (getResults().empty() || !isa<PartialType>(getResults().back().getType()))
    return {};
  return getResults().back();
}

ResultRange SweepOp::getOutputs() {
  return getResults().drop_back(getPartial() ? 1 : 0);
}

ArrayRef<Type> SweepOp::getStateTypes() {
  if (Value partial = getPartial())
    return cast<PartialType>(partial.getType()).getStateTypes();
  return {};
}

LogicalResult SweepOp::verifyRegions() {
  if (!llvm::all_of(getOutputs().getTypes(), isRowType))
    return emitOpError("has at most one partial, as its last result");
  if (getCombiner().empty() != !getPartial())
    return emitOpError("needs both a combiner and a partial, or neither");
  if (getPartial() && !getPartial().hasOneUse())
    return emitOpError("needs exactly one tally.merge of its partial");
  if (!llvm::all_of(getOutputs(), [](Value row) { return row.hasOneUse(); }))
    return emitOpError("needs each row that it writes to be returned once");
  if (!llvm::all_of(getInputs(), llvm::IsaPred<BlockArgument>))
    return emitOpError("reads only the kernel's arguments");
  SmallVector<Type> yielded = getElementTypes(getOutputs().getTypes());
  llvm::append_range(yielded, getStateTypes());
  if (failed(verifyBody(*this, getElement(), "element body",
                        getElementTypes(getInputs().getTypes()), yielded)))
    return failure();
  return getPartial() ? verifyCombiner(*this, getCombiner(), getStateTypes())
                      : success();
}

SweepOp MergeOp::getSweep() { return getPartial().getDefiningOp<SweepOp>(); }

LogicalResult MergeOp::verify() {
  if (!getSweep())
    return emitOpError("needs the partial of a tally.sweep");
  ArrayRef<Type> state = getPartial().getType().getStateTypes();
  if (!llvm::equal(getResultTypes(), state))
    return emitOpError("joins states of (")
           << state << "), but its results are (" << getResultTypes() << ")";
  return success();
}
