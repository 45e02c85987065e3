#include "test/conformance/ir/Census.h"
#include "dialect/Dialect.h"
#include "dialect/ScalarRules.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tally;

static std::string describe(Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << op->getName();
  if (op->getNumOperands() != 0)
    stream << ' ' << op->getOperands().back().getType();
  stream << ' ' << op->getResult(0).getType();
  return text;
}

static SmallVector<Type> getAdmittedTypes(MLIRContext &context) {
  SmallVector<Type> types;
  for (unsigned width = 1; width <= 128; ++width)
    for (auto sign :
         {IntegerType::Signless, IntegerType::Signed, IntegerType::Unsigned})
      types.push_back(IntegerType::get(&context, width, sign));
  for (const char *name :
       {"index",         "f4E2M1FN", "f6E2M3FN",   "f6E3M2FN",
        "f8E3M4",        "f8E4M3",   "f8E4M3FN",   "f8E4M3FNUZ",
        "f8E4M3B11FNUZ", "f8E5M2",   "f8E5M2FNUZ", "f8E8M0FNU",
        "bf16",          "f16",      "tf32",       "f32",
        "f64",           "f80",      "f128",       "complex<f32>"})
    types.push_back(parseType(name, &context));
  llvm::erase_if(types, std::not_fn(isScalarType));
  return types;
}

/// Offers an op in the body of a map, whose elements are an i1 and a `from`.
static void offer(OperationName name, Block &body, Type to,
                  std::set<std::string> &admitted) {
  Builder b(to.getContext());
  Value flag = body.getArgument(0), x = body.getArgument(1);
  for (const SmallVector<Value> &operands : SmallVector<SmallVector<Value>>{
           {}, {x}, {x, x}, {x, x, x}, {flag, x, x}}) {
    OperationState state(b.getUnknownLoc(), name, operands, to);
    Operation *op = OpBuilder::atBlockBegin(&body).create(state);
    // An op ignores the attributes that it does not have.
    op->setInherentAttr(b.getStringAttr("predicate"), b.getI64IntegerAttr(1));
    op->setInherentAttr(b.getStringAttr("value"), b.getZeroAttr(to));
    op->setInherentAttr(b.getStringAttr("argument"), b.getStringAttr("x"));
    if (succeeded(verifyScalarOp(op)) && succeeded(verify(op)))
      admitted.insert(describe(op));
    op->erase();
  }
}

std::set<std::string> conformance::admittedOps() {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<TallyDialect>();
  context.printOpOnDiagnostic(false);
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  constexpr const char *frame = R"(
    tally.kernel @frame(%flags: tensor<?xi1>, %x: tensor<?x{0}>)
        -> (flags: tensor<?xi1>) {{
      tally.map (%a = %flags : tensor<?xi1>, %b = %x : tensor<?x{0}>) -> () {{
        tally.yield
      }
      tally.return %flags : tensor<?xi1>
    })";

  std::set<std::string> admitted;
  SmallVector<Type> types = getAdmittedTypes(context);
  for (Type from : types) {
    OwningOpRef<ModuleOp> module =
        parseSourceString<ModuleOp>(llvm::formatv(frame, from).str(), &context);
    module->walk([&](MapOp map) {
      for (RegisteredOperationName name : context.getRegisteredOperations())
        for (Type to : types)
          offer(name, *map.getBody(), to, admitted);
    });
  }
  return admitted;
}

/// The values from which `value` is computed directly.
static SmallVector<Value> getSources(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto map = dyn_cast<MapOp>(argument.getOwner()->getParentOp());
    if (!map)
      return {};
    return {map.getInputs()[argument.getArgNumber()]};
  }
  Operation *op = value.getDefiningOp();
  if (op->getNumRegions() == 0)
    return op->getOperands();
  SmallVector<Value> sources = {op->getRegion(0).front().back().getOperand(
      cast<OpResult>(value).getResultNumber())};
  if (isa<ReduceOp>(op))
    llvm::append_range(sources, op->getOperands());
  return sources;
}

std::set<std::string>
conformance::liveOps(const std::vector<std::string> &texts) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<TallyDialect>();
  std::set<std::string> ops;
  for (const std::string &text : texts) {
    OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
    if (!module)
      throw std::invalid_argument("expected a valid kernel in:\n" + text);
    SetVector<Value> live;
    module->walk([&](ReturnOp end) { live.insert_range(end.getValues()); });
    for (size_t next = 0; next < live.size(); ++next) {
      if (Operation *op = live[next].getDefiningOp())
        ops.insert(describe(op));
      live.insert_range(getSources(live[next]));
    }
  }
  return ops;
}
