// Arguments, results and the ops that the builder itself makes. `finish` is
// with the JIT.

#include "compiler/builder/Graph.h"
#include "dialect/Syntax.h"
#include "runtime/Numbers.h"

using namespace tally::detail;
using mlir::ImplicitLocOpBuilder;
using mlir::Type;
using mlir::ValueRange;
namespace ir = mlir::tally;

namespace tally {

static std::string checkName(std::string_view name, Location where) {
  if (!ir::isIdentifier(name))
    fail(where, "'" + llvm::Twine(name) +
                    "' is no name: use letters, digits and underscores, and "
                    "do not start with a digit");
  return std::string(name);
}

static Parameter declare(const Graph &graph, bool isResult,
                         std::string_view name, DType dtype, bool isTensor,
                         Location where) {
  llvm::StringRef noun = isResult ? "a result" : "an argument";
  graph.checkOutsideCombiner(where, ("add " + noun).str());
  for (const Port &port : isResult ? graph.results : graph.arguments)
    if (port.parameter.name == name)
      fail(where, "kernel '" + graph.name + "' already has " + noun +
                      " named '" + name + "'");
  checkKnown(dtype, where);
  Parameter parameter;
  parameter.name = checkName(name, where);
  parameter.dtype = dtype;
  parameter.isTensor = isTensor;
  return parameter;
}

static Expr addArgument(Graph &graph, Parameter parameter, Location where) {
  // GCC evaluates `k.row("a") - k.row("b")` from the right, which would swap
  // the arguments of every call.
  std::pair place(toString(where), where.column);
  if (place.first == graph.lastDeclared.first && place < graph.lastDeclared)
    fail(where, "the compiler declares '" + parameter.name + "' after '" +
                    graph.arguments.back().parameter.name +
                    "'; give each argument a statement and a line of its own");
  graph.lastDeclared = std::move(place);
  NodeId node = graph.add(
      {parameter.dtype, parameter.isTensor ? Level::Row : Level::Scalar});
  graph.arguments.push_back({std::move(parameter), node});
  return graph.getExpr(node);
}

/// The position of the argument that `expr` is.
static unsigned findArgument(const Graph &graph, const Expr &expr,
                             bool isTensor, llvm::StringRef user,
                             Location where) {
  NodeId node = graph.use(expr, where);
  for (auto [position, port] : llvm::enumerate(graph.arguments))
    if (port.node == node && port.parameter.isTensor == isTensor)
      return position;
  fail(where, user + " needs the very Expr that " +
                  (isTensor ? "row()" : "scalar()") + " returned");
}

template <typename Op>
static Expr addCount(Graph &graph, Level level, Location where) {
  graph.checkOpen(where);
  if (level == Level::Row)
    graph.checkOutsideCombiner(where, "ask where an element lies; make that a "
                                      "field of the state");
  return graph.addOp(
      DType::I64, {},
      [](ImplicitLocOpBuilder &b, Type, ValueRange) -> mlir::Value {
        return Op::create(b);
      },
      level);
}

KernelBuilder::KernelBuilder(std::string_view name, Location where)
    : graph(std::make_shared<Graph>(checkName(name, where))) {}

Expr KernelBuilder::row(std::string_view name, DType dtype, Location where) {
  return addArgument(*graph, declare(*graph, false, name, dtype, true, where),
                     where);
}

Expr KernelBuilder::indices(std::string_view name, Location where) {
  row(name, DType::I64, where);
  return index(where);
}

Expr KernelBuilder::scalar(std::string_view name, DType dtype, Location where) {
  return addArgument(*graph, declare(*graph, false, name, dtype, false, where),
                     where);
}

Expr KernelBuilder::scalar(std::string_view name, DType dtype,
                           const ExprArg &defaultValue) {
  Parameter parameter =
      declare(*graph, false, name, dtype, false, Graph::placeOf(defaultValue));
  parameter.defaultBits =
      fitNumber(defaultValue, dtype, "the default of '" + parameter.name + "'")
          .bits;
  return addArgument(*graph, std::move(parameter),
                     Graph::placeOf(defaultValue));
}

void KernelBuilder::requireNonNegative(const Expr &argument, Location where) {
  unsigned position =
      findArgument(*graph, argument, false, "requireNonNegative", where);
  Parameter &parameter = graph->arguments[position].parameter;
  if (!isFloat(parameter.dtype))
    fail(where, llvm::Twine("requireNonNegative takes a float, not ") +
                    nameOf(parameter.dtype));
  if (parameter.defaultBits &&
      isNegativeOrNaN({parameter.dtype, *parameter.defaultBits}))
    fail(where, "the default of '" + parameter.name + "' is negative or NaN");
  parameter.isNonNegative = true;
}

Expr KernelBuilder::constant(DType dtype, const ExprArg &number) {
  graph->checkOpen(Graph::placeOf(number));
  return graph->getExpr(
      graph->addConstant(fitNumber(number, dtype, "the constant")));
}

Expr KernelBuilder::length(Location where) {
  return addCount<ir::LengthOp>(*graph, Level::Scalar, where);
}
Expr KernelBuilder::index(Location where) {
  return addCount<ir::IndexOp>(*graph, Level::Row, where);
}
Expr KernelBuilder::member(Location where) {
  return addCount<ir::MemberOp>(*graph, Level::Row, where);
}
Expr KernelBuilder::memberStart(Location where) {
  return addCount<ir::MemberStartOp>(*graph, Level::Row, where);
}

Expr KernelBuilder::asStored(const ExprArg &value, const Expr &argument) {
  unsigned position =
      findArgument(*graph, argument, true, "asStored", Graph::placeOf(value));
  std::string name = graph->arguments[position].parameter.name;
  return graph->addOp(
      argument.dtype(),
      {graph->use(value, argument.dtype(), "a value for '" + name + "'")},
      [name](ImplicitLocOpBuilder &b, Type type,
             ValueRange operands) -> mlir::Value {
        return ir::AsStoredOp::create(b, type, operands[0], name);
      },
      Level::Row);
}

void KernelBuilder::result(std::string_view name, const Expr &value,
                           Location where) {
  Parameter parameter =
      declare(*graph, true, name, value.dtype(), value.isRow(), where);
  graph->results.push_back({std::move(parameter), graph->use(value, where)});
}

void KernelBuilder::resultInPlace(const Expr &argument, const ExprArg &value) {
  Location where = Graph::placeOf(value);
  unsigned position =
      findArgument(*graph, argument, true, "resultInPlace", where);
  std::string name = graph->arguments[position].parameter.name;
  NodeId node =
      graph->use(value, argument.dtype(), "a value for '" + name + "'");
  result(name, broadcast(graph->getExpr(node)), where);
  graph->results.back().parameter.inPlaceOf = position;
}

} // namespace tally
