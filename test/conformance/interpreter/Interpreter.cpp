#include "test/conformance/interpreter/Interpreter.h"
#include "dialect/Dialect.h"
#include "test/conformance/interpreter/Arithmetic.h"
#include "test/conformance/interpreter/Storage.h"
#include "test/conformance/interpreter/Tree.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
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
  Evaluation(KernelOp kernel, Storage &storage, const Arrays &arguments,
             ArrayRef<Member> members)
      : kernel(kernel), storage(storage), arguments(arguments),
        members(members) {}

  Arrays run();

private:
  void forEachElement(function_ref<void()> visit);
  void load(BlockArgument argument, ParameterAttr parameter, Array values);
  Array store(Value row, unsigned operand);
  BlockArgument findSource(Value row);
  uint64_t roundAsStored(AsStoredOp op);
  void evaluate(MapOp map);
  void evaluate(ReduceOp reduce);
  void evaluate(CheckOp check);
  void evaluateScalar(Operation *op);
  Tuple evaluateBody(Block &body, ArrayRef<uint64_t> values);
  Tuple scalarsOf(ValueRange values) const;
  Tuple elementsOf(ValueRange values, uint64_t position) const;

  KernelOp kernel;
  Storage &storage;
  const Arrays &arguments;
  /// None, unless the rows are lists.
  ArrayRef<Member> members;
  /// Of each member, or of the one plain row.
  SmallVector<uint64_t> lengths;

  DenseMap<Value, uint64_t> scalars;
  DenseMap<Value, Array> rows;
  uint64_t length = 0;
  /// The current element.
  uint64_t index = 0, member = 0, memberStart = 0;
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

void Evaluation::forEachElement(function_ref<void()> visit) {
  index = 0;
  for (member = 0; member < lengths.size(); ++member)
    for (memberStart = index; index < memberStart + lengths[member]; ++index)
      visit();
}

uint64_t Evaluation::roundAsStored(AsStoredOp op) {
  uint64_t bits = scalars.at(op.getInput());
  if (members.empty())
    return bits;
  const std::string &stored = members[member].types[*op.findArgument()];
  return storage.load(stored, op.getType(),
                      storage.store(stored, op.getType(), bits));
}

void Evaluation::evaluateScalar(Operation *op) {
  uint64_t bits = 0;
  if (isa<IndexOp>(op))
    bits = index;
  else if (isa<LengthOp>(op))
    bits = length;
  else if (isa<MemberOp>(op))
    bits = member;
  else if (isa<MemberStartOp>(op))
    bits = memberStart;
  else if (auto asStored = dyn_cast<AsStoredOp>(op))
    bits = roundAsStored(asStored);
  else
    bits = compute(op, scalarsOf(op->getOperands()));
  scalars[op->getResult(0)] = bits;
}

Tuple Evaluation::evaluateBody(Block &body, ArrayRef<uint64_t> values) {
  for (auto [argument, bits] : llvm::zip_equal(body.getArguments(), values))
    scalars[argument] = bits;
  for (Operation &op : llvm::drop_end(body))
    evaluateScalar(&op);
  return scalarsOf(body.back().getOperands());
}

void Evaluation::evaluate(MapOp map) {
  for (Value output : map.getOutputs())
    rows[output].resize(length);
  forEachElement([&] {
    Tuple yielded =
        evaluateBody(*map.getBody(), elementsOf(map.getInputs(), index));
    for (auto [output, bits] : llvm::zip_equal(map.getOutputs(), yielded))
      rows[output][index] = bits;
  });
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
  Tuple state = reduceList(init, lengths, element, combine)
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

void Evaluation::load(BlockArgument argument, ParameterAttr parameter,
                      Array values) {
  Type type = getElementTypeOrSelf(argument);
  if (type.isInteger(1))
    for (uint64_t &byte : values)
      byte = byte != 0;
  if (!isRowType(argument.getType())) {
    scalars[argument] =
        values.empty() ? bitsOf(parameter.getDefaultValue()) : values.front();
    return;
  }
  length = values.size();
  if (members.empty())
    lengths = {length};
  else
    forEachElement([&] {
      values[index] = storage.load(
          members[member].types[argument.getArgNumber()], type, values[index]);
    });
  rows[argument] = std::move(values);
}

/// The argument from which the current element of `row` was only moved, if any.
BlockArgument Evaluation::findSource(Value row) {
  auto map = row.getDefiningOp<MapOp>();
  if (!map)
    return cast<BlockArgument>(row);
  Block *body = map.getBody();
  evaluateBody(*body, elementsOf(map.getInputs(), index));
  Value value = body->back().getOperand(cast<OpResult>(row).getResultNumber());
  while (auto select = value.getDefiningOp<arith::SelectOp>())
    value = scalars.at(select.getCondition()) ? select.getTrueValue()
                                              : select.getFalseValue();
  auto element = dyn_cast<BlockArgument>(value);
  if (!element || element.getOwner() != body)
    return nullptr;
  return findSource(map.getInputs()[element.getArgNumber()]);
}

Array Evaluation::store(Value row, unsigned operand) {
  Array values = rows.at(row);
  if (members.empty())
    return values;
  Type type = getElementTypeOrSelf(row);
  forEachElement([&] {
    const std::vector<std::string> &types = members[member].types;
    // Any other value comes back from the wider type as it was.
    bool isNaN = isa<FloatType>(type) && toFloat(type, values[index]).isNaN();
    BlockArgument source = isNaN ? findSource(row) : nullptr;
    values[index] = source && types[source.getArgNumber()] == types[operand]
                        ? arguments[source.getArgNumber()][index]
                        : storage.store(types[operand], type, values[index]);
  });
  return values;
}

Arrays Evaluation::run() {
  for (const Member &each : members)
    lengths.push_back(each.length);
  Block &body = *kernel.getBody();
  for (auto [argument, parameter, values] :
       llvm::zip_equal(body.getArguments(), kernel.getInputs(), arguments))
    load(argument, cast<ParameterAttr>(parameter), values);

  for (Operation &op : llvm::drop_end(body))
    TypeSwitch<Operation *>(&op)
        .Case<MapOp, ReduceOp, CheckOp>([&](auto rowOp) { evaluate(rowOp); })
        .Default([&](Operation *scalarOp) { evaluateScalar(scalarOp); });

  Arrays results;
  for (Value value : body.back().getOperands())
    results.push_back(isRowType(value.getType())
                          ? store(value, arguments.size() + results.size())
                          : Array{scalars.at(value)});
  return results;
}

struct Interpreter::Parsed {
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  KernelOp kernel;
  Storage storage;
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

Arrays Interpreter::run(const Arrays &arguments,
                        const std::vector<Member> &members) const {
  return Evaluation(parsed->kernel, parsed->storage, arguments, members).run();
}
