#include "test/conformance/interpreter/Interpreter.h"
#include "dialect/Dialect.h"
#include "test/conformance/interpreter/Arithmetic.h"
#include "test/conformance/interpreter/Tree.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/TypeSwitch.h"

#include <stdexcept>

using namespace conformance;
using namespace mlir;
using namespace mlir::tally;

namespace {

/// The values of one call.
class Evaluation {
public:
  Arrays run(KernelOp kernel, const Arrays &arguments);

private:
  void bind(Value argument, ParameterAttr parameter, Array values);
  void evaluate(MapOp map);
  void evaluate(ReduceOp reduce);
  void evaluate(CheckOp check);
  void evaluateScalar(Operation *op);
  Tuple evaluateBody(Block &body, ArrayRef<uint64_t> arguments);
  Tuple scalarsOf(ValueRange values) const;
  Tuple elementsOf(ValueRange values, uint64_t position) const;

  DenseMap<Value, uint64_t> scalars;
  DenseMap<Value, Array> rows;
  uint64_t length = 0;
  uint64_t index = 0;
};

} // namespace

Tuple Evaluation::scalarsOf(ValueRange values) const {
  Tuple tuple;
  for (Value value : values)
    tuple.push_back(scalars.at(value));
  return tuple;
}

Tuple Evaluation::elementsOf(ValueRange values, uint64_t position) const {
  Tuple tuple;
  for (Value value : values)
    tuple.push_back(rows.at(value)[position]);
  return tuple;
}

void Evaluation::evaluateScalar(Operation *op) {
  uint64_t bits = 0;
  if (isa<IndexOp>(op))
    bits = index;
  else if (isa<LengthOp>(op))
    bits = length;
  else
    bits = compute(op, scalarsOf(op->getOperands()));
  scalars[op->getResult(0)] = bits;
}

Tuple Evaluation::evaluateBody(Block &body, ArrayRef<uint64_t> arguments) {
  for (auto [argument, bits] : llvm::zip_equal(body.getArguments(), arguments))
    scalars[argument] = bits;
  for (Operation &op : llvm::drop_end(body))
    evaluateScalar(&op);
  return scalarsOf(body.back().getOperands());
}

void Evaluation::evaluate(MapOp map) {
  for (Value output : map.getOutputs())
    rows[output].resize(length);
  for (index = 0; index < length; ++index) {
    Tuple yielded =
        evaluateBody(*map.getBody(), elementsOf(map.getInputs(), index));
    for (auto [output, bits] : llvm::zip_equal(map.getOutputs(), yielded))
      rows[output][index] = bits;
  }
}

void Evaluation::evaluate(ReduceOp reduce) {
  auto combine = [&](const Tuple &lower, const Tuple &upper) {
    Tuple both = lower;
    both.append(upper);
    return evaluateBody(*reduce.getBody(), both);
  };
  auto element = [&](uint64_t position) {
    return elementsOf(reduce.getInputs(), position);
  };
  std::optional<Tuple> init;
  if (!reduce.getInit().empty())
    init = scalarsOf(reduce.getInit());
  Tuple state = reduceRow(init, length, element, combine)
                    .value_or(Tuple(reduce.getNumResults(), 0));
  for (auto [result, bits] : llvm::zip_equal(reduce.getState(), state))
    scalars[result] = bits;
}

void Evaluation::evaluate(CheckOp check) {
  Type type = getElementTypeOrSelf(check.getInput());
  bool found = check.getInit() && scalars.at(check.getInit());
  for (uint64_t bits : rows.at(check.getInput())) {
    APFloat element = toFloat(type, bits);
    found |= element.isNaN() && check.getKind() != CheckKind::Inf;
    found |= element.isInfinity() && check.getKind() != CheckKind::NaN;
  }
  scalars[check.getFound()] = found;
}

void Evaluation::bind(Value argument, ParameterAttr parameter, Array values) {
  if (getElementTypeOrSelf(argument).isInteger(1))
    for (uint64_t &byte : values)
      byte = byte != 0;
  if (isRowType(argument.getType())) {
    length = values.size();
    rows[argument] = std::move(values);
  } else {
    scalars[argument] =
        values.empty() ? bitsOf(parameter.getDefaultValue()) : values.front();
  }
}

Arrays Evaluation::run(KernelOp kernel, const Arrays &arguments) {
  Block &body = *kernel.getBody();
  for (auto [argument, parameter, values] :
       llvm::zip_equal(body.getArguments(), kernel.getInputs(), arguments))
    bind(argument, cast<ParameterAttr>(parameter), values);

  for (Operation &op : llvm::drop_end(body))
    TypeSwitch<Operation *>(&op)
        .Case<MapOp, ReduceOp, CheckOp>([&](auto rowOp) { evaluate(rowOp); })
        .Default([&](Operation *scalarOp) { evaluateScalar(scalarOp); });

  Arrays results;
  for (Value value : body.back().getOperands())
    results.push_back(isRowType(value.getType()) ? rows.at(value)
                                                 : Array{scalars.at(value)});
  return results;
}

struct Interpreter::Parsed {
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  KernelOp kernel;
};

Interpreter::Interpreter(const std::string &text)
    : parsed(std::make_shared<Parsed>()) {
  parsed->context.loadDialect<TallyDialect>();
  parsed->module = parseSourceString<ModuleOp>(text, &parsed->context);
  if (!parsed->module ||
      !llvm::hasSingleElement(parsed->module->getOps<KernelOp>()))
    throw std::invalid_argument("expected one valid kernel in:\n" + text);
  parsed->kernel = *parsed->module->getOps<KernelOp>().begin();
}

Arrays Interpreter::run(const Arrays &arguments) const {
  return Evaluation().run(parsed->kernel, arguments);
}
