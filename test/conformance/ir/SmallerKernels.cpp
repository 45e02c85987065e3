#include "test/conformance/ir/SmallerKernels.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

#include <set>

using namespace mlir;
using namespace mlir::tally;

static ArrayAttr without(ArrayAttr array, unsigned position) {
  auto rest = llvm::to_vector(array);
  rest.erase(rest.begin() + position);
  return ArrayAttr::get(array.getContext(), rest);
}

static Value zeroAt(Block *block, Type type) {
  OpBuilder b = OpBuilder::atBlockBegin(block);
  return arith::ConstantOp::create(b, b.getUnknownLoc(), b.getZeroAttr(type));
}

/// Replaces a map or a reduction by one without this result, which is unused.
static void eraseResult(Operation *op, unsigned position) {
  op->getRegion(0).front().getTerminator()->eraseOperand(position);
  auto kept = llvm::to_vector_of<Value>(op->getResults());
  kept.erase(kept.begin() + position);
  Operation *shorter = OpBuilder(op).insert(Operation::create(
      op->getLoc(), op->getName(), ValueRange(kept).getTypes(),
      op->getOperands(), NamedAttrList(), op->getPropertiesStorage(), {},
      /*numRegions=*/1));
  shorter->getRegion(0).takeBody(op->getRegion(0));
  for (auto [before, after] : llvm::zip(kept, shorter->getResults()))
    before.replaceAllUsesWith(after);
  op->erase();
}

static void eraseField(ReduceOp reduce, unsigned field) {
  Block *body = reduce.getBody();
  Value state = reduce.getResult(field);
  state.replaceAllUsesWith(zeroAt(reduce->getBlock(), state.getType()));
  for (unsigned position : {reduce.getNumResults() + field, field}) {
    body->getArgument(position).replaceAllUsesWith(
        zeroAt(body, state.getType()));
    body->eraseArgument(position);
  }
  if (!reduce.getInit().empty())
    reduce.getInitMutable().erase(field);
  reduce.getInputsMutable().erase(field);
  eraseResult(reduce, field);
}

static bool eraseSomethingDead(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>() || isa<KernelOp>(op))
    return false;
  if (op->use_empty()) {
    op->erase();
    return true;
  }
  auto map = dyn_cast<MapOp>(op);
  if (!map)
    return false;
  for (OpResult output : map.getOutputs())
    if (output.use_empty()) {
      eraseResult(map, output.getResultNumber());
      return true;
    }
  for (BlockArgument element : map.getBody()->getArguments())
    if (element.use_empty()) {
      map->eraseOperand(element.getArgNumber());
      map.getBody()->eraseArgument(element.getArgNumber());
      return true;
    }
  return false;
}

static void eraseDeadCode(KernelOp kernel) {
  auto visit = [](Operation *op) {
    return eraseSomethingDead(op) ? WalkResult::interrupt()
                                  : WalkResult::advance();
  };
  while (kernel.walk(visit).wasInterrupted())
    ;
  // The verifier says which arguments are still needed for their names.
  for (unsigned i = kernel.getInputs().size(); i-- > 0;) {
    if (!kernel.getBody()->getArgument(i).use_empty())
      continue;
    auto erase = [i](KernelOp from) {
      from.getBody()->eraseArgument(i);
      from.setInputsAttr(without(from.getInputs(), i));
    };
    OwningOpRef<KernelOp> copy = kernel.clone();
    erase(*copy);
    if (succeeded(verify(*copy)))
      erase(kernel);
  }
}

static Value addArgument(KernelOp kernel, Type type) {
  Builder b(kernel);
  auto inputs = llvm::to_vector(kernel.getInputs());
  StringAttr name;
  auto isTaken = [&](ParameterAttr other) { return other.getName() == name; };
  for (unsigned i = 0; !name || llvm::any_of(kernel.getParameters(), isTaken);
       ++i)
    name = b.getStringAttr("x" + Twine(i));
  inputs.push_back(
      ParameterAttr::get(b.getContext(), name, type, false, false, {}, false));
  kernel.setInputsAttr(b.getArrayAttr(inputs));
  return kernel.getBody()->addArgument(type, kernel.getLoc());
}

/// Has the caller pass what the kernel computed.
static void replaceByArgument(KernelOp kernel, Value value) {
  Type type = value.getType();
  auto map = dyn_cast<MapOp>(value.getParentBlock()->getParentOp());
  Value argument = addArgument(kernel, map ? getRowType(type) : type);
  if (map) {
    map.getInputsMutable().append(argument);
    argument = map.getBody()->addArgument(type, map.getLoc());
  }
  value.replaceAllUsesWith(argument);
}

namespace {

class Editor {
public:
  explicit Editor(KernelOp kernel) : kernel(kernel), size(sizeOf(kernel)) {}

  void editAll();

  /// Each with its size.
  std::set<std::pair<size_t, std::string>> smaller;

private:
  static size_t sizeOf(KernelOp kernel) {
    size_t size = kernel.getInputs().size();
    kernel.walk([&](Operation *op) { size += 2 + op->getNumOperands(); });
    return size;
  }
  /// Applies `change` to a copy of the kernel, and to the copy of `op` in it.
  void edit(Operation *op, function_ref<void(KernelOp, Operation *)> change);
  void editResult(Operation *op, unsigned result);

  KernelOp kernel;
  size_t size;
};

} // namespace

void Editor::edit(Operation *op,
                  function_ref<void(KernelOp, Operation *)> change) {
  IRMapping mapping;
  OwningOpRef<KernelOp> copy = cast<KernelOp>(kernel->clone(mapping));
  change(*copy, mapping.lookup(op));
  eraseDeadCode(*copy);
  if (sizeOf(*copy) >= size || failed(verify(*copy)))
    return;
  std::string text;
  llvm::raw_string_ostream(text) << *copy.get() << '\n';
  smaller.emplace(sizeOf(*copy), std::move(text));
}

void Editor::editResult(Operation *op, unsigned result) {
  edit(op, [&](KernelOp copy, Operation *at) {
    replaceByArgument(copy, at->getResult(result));
  });
  for (OpOperand &operand : op->getOpOperands())
    if (operand.get().getType() == op->getResult(result).getType())
      edit(op, [&](KernelOp, Operation *at) {
        at->getResult(result).replaceAllUsesWith(
            at->getOperand(operand.getOperandNumber()));
      });
  if (isa<ReduceOp>(op))
    edit(op, [&](KernelOp, Operation *at) {
      eraseField(cast<ReduceOp>(at), result);
    });
}

void Editor::editAll() {
  for (unsigned result = 0; result < kernel.getOutputs().size(); ++result)
    edit(&kernel.getBody()->back(), [&](KernelOp copy, Operation *end) {
      end->eraseOperand(result);
      copy.setOutputsAttr(without(copy.getOutputs(), result));
    });
  kernel.getBody()->walk([&](Operation *op) {
    if (isa<arith::ConstantOp>(op))
      return;
    for (unsigned result = 0; result < op->getNumResults(); ++result)
      editResult(op, result);
    if (isa<ReduceOp>(op))
      edit(op, [](KernelOp, Operation *at) {
        cast<ReduceOp>(at).getInitMutable().clear();
      });
  });
}

std::vector<std::string> conformance::smallerKernels(const std::string &text) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<TallyDialect>();
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  Editor editor(*module->getOps<KernelOp>().begin());
  editor.editAll();
  auto texts = llvm::make_second_range(editor.smaller);
  return {texts.begin(), texts.end()};
}
