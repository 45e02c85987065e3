// Values that control flow carries are variables, and change only where a block
// ends. All others are constants, or are written out where they are used.

#include "compiler/targets/tile/poplar/Body.h"
#include "compiler/targets/tile/poplar/Arithmetic.h"
#include "compiler/targets/tile/poplar/Scalarize.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;
using namespace mlir::tally::poplar;

/// A longer expression gets a name, even if it is used only once.
static constexpr size_t longestInlined = 40;

static bool hasKnownTypes(Operation *op) {
  auto isKnown = [](Type type) {
    return isa<MemRefType, SpansType>(type) || !getTypeName(type).empty();
  };
  return llvm::all_of(op->getOperandTypes(), isKnown) &&
         llvm::all_of(op->getResultTypes(), isKnown);
}

/// Whether the C++ for `value` would be written and evaluated exactly once.
static bool isUsedOnce(Value value) {
  if (!value.hasOneUse())
    return false;
  Operation *user = *value.user_begin();
  return user->getBlock() == value.getParentBlock() &&
         !isa<math::AbsIOp, SpanOp>(user);
}

namespace {

class BodyWriter {
public:
  explicit BodyWriter(Helpers &helpers) : helpers(helpers) {}

  FailureOr<std::string> write(Block &body, ArrayRef<StringRef> fields) {
    for (auto [argument, name] : llvm::zip_equal(body.getArguments(), fields))
      exprs[argument] = {name.str()};
    writeOps(body);
    if (hasFailed)
      return failure();
    return std::move(text);
  }

private:
  //===--------------------------------------------------------------------===//
  // Lines and names
  //===--------------------------------------------------------------------===//

  void line(const Twine &statement) {
    text.append(2 * depth, ' ');
    text += (statement + "\n").str();
  }

  void open(const Twine &head) {
    line(head + " {");
    ++depth;
  }

  void close() {
    --depth;
    line("}");
  }

  Expr newName() { return {"v" + std::to_string(names++)}; }

  Expr declareConstant(Type type, const Expr &value) {
    Expr name = newName();
    line("const " + getTypeName(type) + " " + name.text + " = " +
         value.plain().text + ";");
    return name;
  }

  void declareVariable(Value variable, Value initial = {}) {
    std::string rest = initial ? " = " + use(initial).expr.plain().text : "";
    Expr name = exprs[variable] = newName();
    line(getTypeName(variable.getType()) + " " + name.text + rest + ";");
  }

  void define(Value value, const Expr &expr) {
    bool isInlined = expr.form == Form::Atom ||
                     (isUsedOnce(value) && expr.text.size() <= longestInlined);
    exprs[value] = isInlined ? expr : declareConstant(value.getType(), expr);
    if (exprs[value].readsMemory())
      waitingLoads.insert(value);
  }

  Operand use(Value value) {
    waitingLoads.remove(value);
    return {value, exprs.lookup(value)};
  }

  void giveName(Value value) {
    Expr expr = use(value).expr;
    if (expr.form != Form::Atom)
      exprs[value] = declareConstant(value.getType(), expr);
  }

  /// Comes before whatever may store.
  void finishLoads() {
    for (Value value : waitingLoads.takeVector())
      giveName(value);
  }

  /// Assigns all at once: no value sees a variable that has changed already.
  void assign(ValueRange variables, ValueRange values) {
    SmallVector<std::pair<std::string, Expr>> changes;
    for (auto [variable, value] : llvm::zip_equal(variables, values)) {
      Expr expr = use(value).expr.plain();
      std::string name = exprs[variable].text;
      if (expr.text == name)
        continue;
      if (llvm::any_of(llvm::make_first_range(changes),
                       [&](StringRef other) { return expr.mentions(other); }))
        expr = declareConstant(value.getType(), expr);
      changes.emplace_back(name, expr);
    }
    for (const auto &[name, expr] : changes)
      line(name + " = " + expr.text + ";");
  }

  void alias(ValueRange values, ValueRange variables) {
    for (auto [value, variable] : llvm::zip_equal(values, variables))
      exprs[value] = Expr(exprs[variable]);
  }

  //===--------------------------------------------------------------------===//
  // Ops
  //===--------------------------------------------------------------------===//

  void writeOps(Block &block) {
    for (Operation &op : block.without_terminator())
      if (!hasFailed)
        writeOp(&op);
  }

  /// Writes a block that ends by yielding to `variables`.
  void writeBlock(Block &block, ValueRange variables) {
    writeOps(block);
    assign(variables, block.getTerminator()->getOperands());
  }

  void refuse(Operation *op) {
    emitError(op->getLoc())
        << "cannot write '" << op->getName() << "' of type "
        << FunctionType::get(op->getContext(), op->getOperandTypes(),
                             op->getResultTypes())
        << " as Poplar C++";
    hasFailed = true;
  }

  void writeOp(Operation *op) {
    if (!hasKnownTypes(op))
      return refuse(op);
    TypeSwitch<Operation *>(op)
        .Case([&](scf::ForOp loop) { writeFor(loop); })
        .Case([&](scf::WhileOp loop) { writeWhile(loop); })
        .Case([&](scf::IfOp branch) { writeIf(branch); })
        .Case([&](memref::LoadOp load) { define(load, getElement(load)); })
        .Case([&](memref::StoreOp store) {
          std::string statement = getElement(store).text + " = " +
                                  use(store.getValue()).expr.plain().text + ";";
          finishLoads();
          line(statement);
        })
        .Case([&](IdOp id) {
          if (id.getUnit() != Unit::Worker)
            return refuse(op);
          exprs[id] = widen(id.getType(), {"worker"});
        })
        .Case([&](SpanCountOp count) {
          defineSize(count, use(op->getOperand(0)).expr);
        })
        .Case([&](SpanOp) {
          Expr span = subscript(use(op->getOperand(0)).expr,
                                use(op->getOperand(1)).expr.plain());
          exprs[op->getResult(0)] = span;
          if (!op->getResult(1).use_empty())
            defineSize(op->getResult(1), span);
        })
        .Default([&](Operation *) { writeArithmetic(op); });
  }

  void defineSize(Value size, const Expr &vector) {
    define(size, widen(size.getType(), call(vector.text + ".size", {})));
  }

  template <typename Access>
  Expr getElement(Access op) {
    Expr position = use(op.getIndices().front()).expr.plain();
    return subscript(exprs[op.getMemRef()], position);
  }

  void writeArithmetic(Operation *op) {
    if (op->getNumResults() != 1 ||
        getTypeName(op->getResult(0).getType()).empty())
      return refuse(op);
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return use(operand); });
    std::optional<Expr> expr = spellArithmetic(op, operands, helpers);
    if (!expr)
      return refuse(op);
    define(op->getResult(0), *expr);
  }

  //===--------------------------------------------------------------------===//
  // Control flow
  //===--------------------------------------------------------------------===//

  void writeIf(scf::IfOp op) {
    Expr condition = use(op.getCondition()).expr;
    finishLoads();
    // A side that only passes values on becomes the variables' first values.
    Block *otherwise = op.elseBlock();
    bool hasElse = otherwise && !otherwise->without_terminator().empty();
    for (OpResult result : op.getResults())
      declareVariable(result, hasElse ? Value()
                                      : op.elseYield().getOperand(
                                            result.getResultNumber()));
    open("if (" + condition.text + ")");
    writeBlock(*op.thenBlock(), op.getResults());
    if (hasElse) {
      --depth;
      open("} else");
      writeBlock(*otherwise, op.getResults());
    }
    close();
  }

  void writeFor(scf::ForOp op) {
    giveName(op.getUpperBound());
    giveName(op.getStep());
    Expr begin = use(op.getLowerBound()).expr.plain();
    for (auto [variable, initial] :
         llvm::zip_equal(op.getRegionIterArgs(), op.getInitArgs()))
      declareVariable(variable, initial);
    finishLoads();

    Value counter = op.getInductionVar();
    std::string name = (exprs[counter] = newName()).text;
    std::string step = use(op.getStep()).expr.plain().text;
    Expr more = compareIntegers(op.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                    : arith::CmpIPredicate::slt,
                                use(counter), use(op.getUpperBound()));
    open("for (" + getTypeName(counter.getType()) + " " + name + " = " +
         begin.text + "; " + more.text + "; " +
         (step == "1" ? "++" + name : name + " += " + step) + ")");
    writeBlock(*op.getBody(), op.getRegionIterArgs());
    close();
    alias(op.getResults(), op.getRegionIterArgs());
  }

  void writeWhile(scf::WhileOp op) {
    for (auto [variable, initial] :
         llvm::zip_equal(op.getBeforeArguments(), op.getInits()))
      declareVariable(variable, initial);
    finishLoads();

    // What the test computes and passes on must outlive the loop's body.
    SmallVector<Value> variables, computed;
    for (auto [result, passed] :
         llvm::zip_equal(op.getResults(), op.getConditionOp().getArgs())) {
      if (llvm::is_contained(op.getBeforeArguments(), passed)) {
        alias(result, passed);
        continue;
      }
      declareVariable(result);
      variables.push_back(result);
      computed.push_back(passed);
    }
    alias(op.getAfterArguments(), op.getResults());

    size_t head = text.size();
    open("while (true)");
    size_t test = text.size();
    writeOps(*op.getBeforeBody());
    assign(variables, computed);
    Expr again = use(op.getConditionOp().getCondition()).expr;
    if (text.size() == test) {
      text.resize(head);
      --depth;
      open("while (" + again.text + ")");
    } else {
      line("if (" + logicalNot(again).text + ")");
      line("  break;");
    }
    writeBlock(*op.getAfterBody(), op.getBeforeArguments());
    close();
  }

  Helpers &helpers;
  std::string text;
  unsigned depth = 2, names = 0;
  bool hasFailed = false;
  DenseMap<Value, Expr> exprs;
  /// Inlined values that read memory, and whose use is still to come.
  SetVector<Value> waitingLoads;
};

} // namespace

FailureOr<std::string> poplar::writeBody(func::FuncOp function,
                                         ArrayRef<StringRef> fields,
                                         Helpers &helpers) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "a codelet must have one block");
  OwningOpRef<func::FuncOp> scalars = scalarize(function);
  return BodyWriter(helpers).write(scalars->front(), fields);
}
