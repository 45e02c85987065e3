// Reductions with a user's combiner, and checks.

#include "compiler/builder/Graph.h"
#include "dialect/Dialect.h"
#include "tally/Error.h"

#include "llvm/ADT/ScopeExit.h"

#include <cxxabi.h>

using namespace tally::detail;
namespace ir = mlir::tally;

namespace tally {

static NodeId useScalar(Graph &graph, const ExprArg &init, DType dtype) {
  NodeId node = graph.use(init, dtype, "init");
  if (graph.nodes[node].level != Level::Scalar)
    fail(Graph::placeOf(init), "init must be a scalar, not a row");
  return node;
}

/// A new node for each field of `like`, also added to `nodes`.
static Tuple addFields(Graph &graph, const Tuple &like, Level level,
                       NodeIds &nodes) {
  std::vector<Expr> fields;
  for (const Expr &field : like) {
    nodes.push_back(graph.add({field.dtype(), level}));
    fields.push_back(graph.getExpr(nodes.back()));
  }
  return Tuple(std::move(fields));
}

/// Whatever the combiner throws is nested in an Error.
static Tuple callCombiner(const KernelBuilder::TupleCombiner &combine,
                          const Tuple &lower, const Tuple &upper,
                          Location where) {
  auto wrap = [&](const std::string &cause) {
    return Error(toString(where) + ": the combiner threw " + cause);
  };
  try {
    return combine(lower, upper);
  } catch (const Error &error) {
    throw Error(error.what() + ("\n" + toString(where)) +
                ": in the combiner of this reduction");
  } catch (const std::exception &error) {
    std::throw_with_nested(wrap(std::string("an exception: ") + error.what()));
  } catch (const abi::__forced_unwind &) {
    throw; // The thread is ending.
  } catch (...) {
    std::throw_with_nested(wrap("something that is no std::exception"));
  }
}

static void recordCombiner(Graph &graph, Reduction &reduction,
                           const Tuple &rows,
                           const KernelBuilder::TupleCombiner &combine,
                           Location where) {
  graph.combinerStart = graph.nodes.size();
  llvm::scope_exit leave([&] { graph.combinerStart.reset(); });
  Tuple lower = addFields(graph, rows, Level::Combiner, reduction.states);
  Tuple upper = addFields(graph, rows, Level::Combiner, reduction.states);
  Tuple joined = callCombiner(combine, lower, upper, where);

  if (joined.size() != rows.size())
    fail(where, "the state has " + llvm::Twine(rows.size()) +
                    " fields, but the combiner returns " +
                    llvm::Twine(joined.size()));
  for (size_t i = 0; i < rows.size(); ++i)
    reduction.joined.push_back(graph.use(
        {joined[i], where}, rows[i].dtype(),
        rows.size() == 1
            ? "what the combiner returns"
            : "field " + std::to_string(i) + " of what the combiner returns"));
}

Tuple KernelBuilder::reduce(const Tuple &rows, const std::vector<ExprArg> &init,
                            const TupleCombiner &combine, Location where) {
  graph->checkOutsideCombiner(where, "hold a reduction");
  if (rows.size() == 0)
    fail(where, "a reduction needs at least one row");
  if (!init.empty() && init.size() != rows.size())
    fail(where, "the state has " + llvm::Twine(rows.size()) +
                    " fields, but init has " + llvm::Twine(init.size()));

  Reduction reduction;
  for (const Expr &row : rows)
    reduction.rows.push_back(graph->use(row, where));
  for (auto [value, row] : llvm::zip(init, rows))
    reduction.init.push_back(useScalar(*graph, value, row.dtype()));
  recordCombiner(*graph, reduction, rows, combine, where);

  Tuple results = addFields(*graph, rows, Level::Scalar, reduction.results);
  for (NodeId result : reduction.results)
    graph->nodes[result].reduction = graph->reductions.size();
  graph->reductions.push_back(std::move(reduction));
  return results;
}

Tuple KernelBuilder::reduce(const Tuple &rows, const TupleCombiner &combine,
                            Location where) {
  return reduce(rows, {}, combine, where);
}

static KernelBuilder::TupleCombiner
ofOneField(const KernelBuilder::Combiner &combine) {
  return [&](const Tuple &a, const Tuple &b) {
    return Tuple{combine(a[0], b[0])};
  };
}

Expr KernelBuilder::reduce(const Expr &row, const Combiner &combine,
                           Location where) {
  return reduce(Tuple{row}, ofOneField(combine), where)[0];
}

Expr KernelBuilder::reduce(const Expr &row, const ExprArg &init,
                           const Combiner &combine, Location where) {
  return reduce(Tuple{row}, {init}, ofOneField(combine), where)[0];
}

static Expr check(ir::CheckKind kind, const Expr &row, const ExprArg &init,
                  Location where) {
  Graph &graph = checkReducible(row, where);
  if (!isFloat(row.dtype()))
    fail(where, llvm::Twine("a check takes floats; ") + nameOf(row.dtype()) +
                    " has no NaN or Inf");
  return graph.getExpr(graph.add(
      {DType::Bool,
       Level::Scalar,
       {graph.use(row, where), useScalar(graph, init, DType::Bool)},
       [kind](mlir::ImplicitLocOpBuilder &b, mlir::Type,
              mlir::ValueRange operands) -> mlir::Value {
         return ir::CheckOp::create(b, kind, operands[0], operands[1]);
       }}));
}

Graph &detail::checkReducible(const Expr &row, Location where) {
  Graph &graph = Graph::of(row);
  graph.checkOutsideCombiner(where, "hold a reduction");
  graph.use(row, where);
  if (!row.isRow())
    fail(where, "this reduces a row, but was given a scalar; broadcast() makes "
                "a row of one");
  return graph;
}

Expr hasNaN(const Expr &row, const ExprArg &init, Location where) {
  return check(ir::CheckKind::NaN, row, init, where);
}
Expr hasInf(const Expr &row, const ExprArg &init, Location where) {
  return check(ir::CheckKind::Inf, row, init, where);
}
Expr hasNaNOrInf(const Expr &row, const ExprArg &init, Location where) {
  return check(ir::CheckKind::NaNOrInf, row, init, where);
}

} // namespace tally
