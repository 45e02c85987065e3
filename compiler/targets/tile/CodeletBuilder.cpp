#include "compiler/targets/tile/CodeletBuilder.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tally;
using Kind = Binding::Kind;

StringRef mlir::tally::getName(ArrayAttr parameters, unsigned position) {
  return cast<ParameterAttr>(parameters[position]).getName();
}

CodeletBuilder::CodeletBuilder(KernelOp kernel, ProgramOp program,
                               StringRef name, bool isMultiVertex)
    : FunctionBuilder(kernel, program, name), isMultiVertex(isMultiVertex) {
  if (isMultiVertex)
    function->setAttr(FieldAttr::multiVertexAttrName, b.getUnitAttr());
}

/// A user's name gets a prefix, so that it is no keyword and no other field's.
static std::string getFieldName(Binding binding, StringRef name) {
  if (binding.kind == Kind::Row || binding.kind == Kind::Scalar)
    return ("arg_" + name).str();
  if (binding.kind == Kind::Output || binding.kind == Kind::ScalarResult)
    return ("out_" + name).str();
  return name.str();
}

Value CodeletBuilder::addField(Binding binding, StringRef name, Access access,
                               Type type) {
  members.push_back({binding, getFieldName(binding, name), access});
  return function.front().addArgument(type, b.getLoc());
}

Value CodeletBuilder::addConstant(Kind kind, StringRef name, unsigned bits) {
  return b.resize(
      addField({kind}, name, Access::Constant, b.getIntegerType(bits)),
      b.getI64Type());
}

static MemRefType getArrayType(Type stored) {
  return MemRefType::get({ShapedType::kDynamic}, stored);
}

Array CodeletBuilder::addArray(Binding binding, StringRef name, Access access,
                               Type element, unsigned alignment) {
  Type type = getArrayType(getStoredType(element));
  return Array::of(addField(binding, name, access, type), element, alignment);
}

Arrays CodeletBuilder::addStates(Kind kind, StringRef name, Access access,
                                 const StateFields &state, unsigned stage) {
  Arrays arrays;
  for (auto [position, field] : llvm::enumerate(state.fields)) {
    Type stored = field.type.isInteger(1) ? b.getI32Type() : field.type;
    unsigned bytes = getByteWidth(stored);
    std::string numbered =
        name.str() + (state.fields.size() > 1 ? llvm::utostr(position) : "");
    Value memref = addField({kind, unsigned(position), stage}, numbered, access,
                            getArrayType(stored));
    arrays.push_back(Array::of(memref, field.type, bytes,
                               llvm::divideCeil(wordBytes, bytes)));
  }
  return arrays;
}

Value CodeletBuilder::loadArgument(BlockArgument argument) {
  unsigned position = argument.getArgNumber();
  return addArray({Kind::Scalar, position},
                  getName(kernel.getInputs(), position), Access::Input,
                  argument.getType(), grainBytes)
      .load(b, b.word(0));
}

Values CodeletBuilder::loadMerged(MergeOp merge) {
  auto sweeps = kernel.getOps<SweepOp>();
  unsigned stage =
      std::distance(sweeps.begin(), llvm::find(sweeps, merge.getSweep()));
  std::string name = llvm::hasSingleElement(sweeps)
                         ? "total"
                         : "stage" + llvm::utostr(stage) + "Total";
  Arrays totals = addStates(Kind::Merged, name, Access::Input,
                            StateFields(merge.getSweep()), stage);
  return loadEach(b, totals, b.word(0));
}

Value CodeletBuilder::getLength() {
  for (auto [member, value] :
       llvm::zip(members, function.front().getArguments()))
    if (member.binding.kind == Kind::Length)
      return value;
  return addConstant(Kind::Length, "length", 64);
}

Array CodeletBuilder::getScalarResult(unsigned position) {
  auto result = cast<ParameterAttr>(kernel.getOutputs()[position]);
  return addArray({Kind::ScalarResult, position}, result.getName(),
                  Access::Output, result.getType(), grainBytes);
}

unsigned CodeletBuilder::finish(TiledKernel &tiled) {
  finishFunction();
  IRRewriter rewriter(function);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa<func::FuncOp>(op) && isOpTriviallyDead(op))
      op->erase();
  });

  ::tally::Codelet &codelet = tiled.codelets.emplace_back();
  codelet.name = function.getSymName();
  codelet.isMultiVertex = isMultiVertex;
  std::vector<Binding> &bindings = tiled.bindings.emplace_back();
  BitVector unused(members.size());
  for (auto [position, member] : llvm::enumerate(members)) {
    unused[position] = function.getArgument(position).use_empty();
    if (unused[position])
      continue;
    function.setArgAttr(
        position, FieldAttr::attrName,
        FieldAttr::get(b.getContext(), member.name, member.access));
    codelet.fieldNames.push_back(member.name);
    bindings.push_back(member.binding);
  }
  [[maybe_unused]] LogicalResult erased = function.eraseArguments(unused);
  assert(succeeded(erased) && "a function can lose any unused argument");
  return tiled.codelets.size() - 1;
}
