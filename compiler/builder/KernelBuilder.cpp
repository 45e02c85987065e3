#include "compiler/builder/KernelBuilder.h"
#include "compiler/lowering/FromRuntime.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tally;
using ::tally::DTypeKind;

static SmallVector<Value> getValues(ArrayRef<Expr> exprs) {
  return llvm::map_to_vector(exprs, [](const Expr &e) { return e.value; });
}

/// `values` with the types of `like`.
static Exprs wrap(ValueRange values, ArrayRef<Expr> like) {
  Exprs exprs(like);
  for (auto [expr, value] : llvm::zip_equal(exprs, values))
    expr.value = value;
  return exprs;
}

KernelBuilder::KernelBuilder(ModuleOp module, StringRef name)
    : b(ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody())) {
  kernel = KernelOp::create(b, name, b.getArrayAttr({}), b.getArrayAttr({}),
                            RowsAttr());
  b.createBlock(&kernel.getBodyRegion());
}

Type KernelBuilder::getType(DType dtype) {
  return getSignless(toType(b.getContext(), dtype));
}

TypedAttr KernelBuilder::getAttribute(DType dtype, Literal value) {
  Type type = getType(dtype);
  if (isFloat(dtype))
    return b.getFloatAttr(
        type, std::visit([](auto v) { return static_cast<double>(v); }, value));
  return b.getIntegerAttr(
      type,
      APInt(64, std::get<int64_t>(value)).trunc(type.getIntOrFloatBitWidth()));
}

ImplicitLocOpBuilder &KernelBuilder::after(ArrayRef<Expr> operands) {
  Block *place = kernel.getBody();
  for (Value operand : getValues(operands))
    if (operand.getParentBlock() != kernel.getBody())
      place = operand.getParentBlock();
  b.setInsertionPointToEnd(place);
  return b;
}

ParameterAttr KernelBuilder::describe(StringRef name, Type type, DType dtype,
                                      bool inPlace, TypedAttr defaultValue) {
  return ParameterAttr::get(b.getContext(), b.getStringAttr(name), type,
                            kindOf(dtype) == DTypeKind::Unsigned, inPlace,
                            defaultValue, /*isNonNegative=*/false);
}

Expr KernelBuilder::row(StringRef name, DType dtype) {
  Type type = getRowType(getType(dtype));
  inputs.push_back(describe(name, type, dtype, false, {}));
  rowArguments.push_back(kernel.getBody()->addArgument(type, b.getLoc()));
  return {this, elementOps.addArgument(getType(dtype), b.getLoc()), dtype};
}

Expr KernelBuilder::scalar(StringRef name, DType dtype,
                           std::optional<Literal> defaultValue) {
  Type type = getType(dtype);
  inputs.push_back(describe(name, type, dtype, false,
                            defaultValue ? getAttribute(dtype, *defaultValue)
                                         : TypedAttr()));
  return {this, kernel.getBody()->addArgument(type, b.getLoc()), dtype};
}

Expr KernelBuilder::nonNegativeScalar(StringRef name, DType dtype,
                                      std::optional<Literal> defaultValue) {
  Expr value = scalar(name, dtype, defaultValue);
  auto plain = cast<ParameterAttr>(inputs.back());
  inputs.back() = ParameterAttr::get(b.getContext(), plain.getName(),
                                     plain.getType(), false, false,
                                     plain.getDefaultValue(), true);
  return value;
}

Expr KernelBuilder::constant(DType dtype, Literal value) {
  return {this,
          arith::ConstantOp::create(after({}), getAttribute(dtype, value)),
          dtype};
}

Expr KernelBuilder::index() {
  b.setInsertionPointToEnd(&elementOps);
  return {this, IndexOp::create(b), DType::I64};
}

Expr KernelBuilder::member() {
  b.setInsertionPointToEnd(&elementOps);
  return {this, MemberOp::create(b), DType::I64};
}

Expr KernelBuilder::memberStart() {
  b.setInsertionPointToEnd(&elementOps);
  return {this, MemberStartOp::create(b), DType::I64};
}

Expr KernelBuilder::asStored(Expr value, Expr row) {
  Value argument = rowArguments[cast<BlockArgument>(row.value).getArgNumber()];
  Attribute input = inputs[cast<BlockArgument>(argument).getArgNumber()];
  b.setInsertionPointToEnd(&elementOps);
  value.value = AsStoredOp::create(b, value.value.getType(), value.value,
                                   cast<ParameterAttr>(input).getName());
  return value;
}

Expr KernelBuilder::length() {
  return {this, LengthOp::create(after({})), DType::I64};
}

/// One map with the ops that `rows` need, unless they are all arguments.
SmallVector<Value> KernelBuilder::materializeRows(ArrayRef<Expr> rows) {
  SmallVector<Value> values = getValues(rows);
  IRMapping copies;
  auto lookUp = [&](Value value) { return copies.lookupOrDefault(value); };
  copies.map(elementOps.getArguments(), rowArguments);
  if (llvm::all_of(values, [&](Value v) { return copies.contains(v); }))
    return llvm::map_to_vector(values, lookUp);

  DenseSet<Value> needed(llvm::from_range, values);
  for (Operation &op : llvm::reverse(elementOps))
    if (needed.contains(op.getResult(0)))
      needed.insert_range(op.getOperands());

  SmallVector<Type> types = llvm::map_to_vector(
      values, [](Value value) -> Type { return getRowType(value.getType()); });
  auto map = MapOp::create(after({}), types, ValueRange());
  Block *body = b.createBlock(&map.getElement());
  for (auto [element, row] : llvm::zip(elementOps.getArguments(), rowArguments))
    if (needed.contains(element)) {
      map.getInputsMutable().append(row);
      copies.map(element, body->addArgument(element.getType(), b.getLoc()));
    }
  for (Operation &op : elementOps)
    if (needed.contains(op.getResult(0)))
      b.clone(op, copies);
  YieldOp::create(b, llvm::map_to_vector(values, lookUp));
  return map.getResults();
}

Exprs KernelBuilder::reduce(ArrayRef<Expr> rows, ArrayRef<Expr> init,
                            Combiner combine) {
  SmallVector<Type> types(ValueRange(getValues(rows)).getTypes());
  SmallVector<Location> locations(types.size(), b.getLoc());
  auto body = std::make_unique<Block>();
  body->addArguments(types, locations);
  body->addArguments(types, locations);
  Exprs joined =
      combine(wrap(body->getArguments().take_front(rows.size()), rows),
              wrap(body->getArguments().take_back(rows.size()), rows));
  b.setInsertionPointToEnd(body.get());
  YieldOp::create(b, getValues(joined));

  SmallVector<Value> inputRows = materializeRows(rows);
  auto reduce = ReduceOp::create(after({}), types, inputRows, getValues(init));
  reduce.getCombiner().push_back(body.release());
  return wrap(reduce.getResults(), rows);
}

Expr KernelBuilder::reduce(Expr row, Term init,
                           function_ref<Expr(Term, Term)> combine) {
  Expr start = init.expr ? *init.expr : constant(row.dtype, init.literal);
  return reduce(ArrayRef(row), ArrayRef(start),
                [&](const Exprs &lhs, const Exprs &rhs) {
                  return Exprs{combine(lhs[0], rhs[0])};
                })[0];
}

Expr KernelBuilder::check(CheckKind kind, Expr row, Expr init) {
  Value input = materializeRows(row).front();
  return {this, CheckOp::create(after({}), kind, input, init.value),
          DType::Bool};
}

void KernelBuilder::result(StringRef name, Expr value, bool inPlace) {
  bool isRow = value.value.getParentBlock() == &elementOps;
  results.push_back(isRow ? materializeRows(value).front() : value.value);
  outputs.push_back(
      describe(name, results.back().getType(), value.dtype, inPlace, {}));
}

KernelOp KernelBuilder::finish() {
  ReturnOp::create(after({}), results);
  kernel.setInputsAttr(b.getArrayAttr(inputs));
  kernel.setOutputsAttr(b.getArrayAttr(outputs));
  elementOps.clear();
  return kernel;
}
