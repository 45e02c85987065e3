#include "compiler/builder/Graph.h"
#include "compiler/builder/Emit.h"
#include "runtime/Numbers.h"
#include "tally/Error.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace tally;
using namespace tally::detail;

std::string detail::toString(Location where) {
  return std::string(where.file) + ":" + std::to_string(where.line);
}

void detail::fail(Location where, const llvm::Twine &cause) {
  throw Error(toString(where) + ": " + cause.str());
}

void detail::checkKnown(DType dtype, Location where) {
  if (!isKnown(dtype))
    fail(where, llvm::Twine(int(dtype)) + " is no DType");
}

Scalar detail::fitNumber(const ExprArg &number, DType dtype,
                         const llvm::Twine &role) {
  checkKnown(dtype, Graph::placeOf(number));
  if (Graph::exprOf(number))
    fail(Graph::placeOf(number), role + " must be a number, not an Expr");
  if (std::optional<Scalar> fitted = fit(Graph::numberOf(number), dtype))
    return *fitted;
  fail(Graph::placeOf(number),
       explainMisfit(Graph::numberOf(number), dtype) + ", the type of " + role);
}

mlir::Value detail::emitIdentity(mlir::ImplicitLocOpBuilder &, mlir::Type,
                                 mlir::ValueRange operands) {
  return operands.front();
}

void Graph::checkOpen(Location where) const {
  if (isFinished)
    fail(where, "kernel '" + name + "' is already finished");
}

void Graph::checkOutsideCombiner(Location where, llvm::StringRef what) const {
  checkOpen(where);
  if (combinerStart)
    fail(where, "a combiner cannot " + what);
}

NodeId Graph::use(const Expr &expr, Location where) const {
  checkOpen(where);
  if (expr.graph.get() != this)
    fail(where, "an Expr from the builder of '" + expr.graph->name +
                    "' is used in another, that of '" + name + "'");
  Level level = nodes[expr.node].level;
  if (level == Level::Row && combinerStart)
    fail(where, "a combiner cannot use an element of a row; make that a field "
                "of the state");
  if (level == Level::Combiner &&
      (!combinerStart || expr.node < *combinerStart))
    fail(where, "an Expr is used outside the combiner that computed it");
  return expr.node;
}

NodeId Graph::use(const ExprArg &value, DType dtype, const llvm::Twine &role) {
  checkOpen(value.where);
  if (!value.expr)
    return addConstant(fitNumber(value, dtype, role));
  NodeId node = use(*value.expr, value.where);
  if (nodes[node].dtype != dtype)
    fail(value.where, role + " must be " + nameOf(dtype) + ", not " +
                          nameOf(nodes[node].dtype) + "; convert it with as()");
  return node;
}

NodeId Graph::add(Node node) {
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

NodeId Graph::addConstant(Scalar value) {
  return add({value.dtype,
              Level::Scalar,
              {},
              [bits = value.bits](mlir::ImplicitLocOpBuilder &b,
                                  mlir::Type type, mlir::ValueRange) {
                return mlir::arith::ConstantOp::create(b,
                                                       getAttribute(type, bits))
                    .getResult();
              }});
}

Expr Graph::addOp(DType dtype, NodeIds operands, Emitter emit, Level least) {
  for (NodeId operand : operands)
    least = std::max(least, nodes[operand].level);
  return getExpr(add({dtype, least, std::move(operands), std::move(emit)}));
}
