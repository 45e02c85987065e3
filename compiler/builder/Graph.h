// What a KernelBuilder records. It becomes IR only at the end, so the user's
// code never runs while a context is open, and each mistake is found at once.

#ifndef TALLY_COMPILER_BUILDER_GRAPH_H
#define TALLY_COMPILER_BUILDER_GRAPH_H

#include "tally/KernelBuilder.h"
#include "tally/Signature.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/Twine.h"

namespace tally::detail {

using NodeId = unsigned;
using NodeIds = llvm::SmallVector<NodeId, 3>;

/// Where a value is computed. An op stands at its operands' highest level.
enum class Level : uint8_t { Scalar, Row, Combiner };

/// Creates a node's op, given its signless type and its operands. Those of a
/// scalar that are rows come as whole tensors.
using Emitter = std::function<mlir::Value(mlir::ImplicitLocOpBuilder &,
                                          mlir::Type, mlir::ValueRange)>;

struct Node {
  DType dtype;
  Level level;
  NodeIds operands = {};
  /// None for an argument, and for a reduction's states and results.
  Emitter emit = {};
  /// For a result of a reduction: which one.
  std::optional<unsigned> reduction = {};
};

struct Reduction {
  NodeIds rows, init;
  /// What the combiner takes, and what it gives.
  NodeIds states, joined;
  NodeIds results;
};

/// An argument or a result.
struct Port {
  Parameter parameter;
  NodeId node;
};

[[noreturn]] void fail(Location where, const llvm::Twine &cause);
void checkKnown(DType dtype, Location where);
/// "file.cpp:12".
std::string toString(Location where);

/// Nodes refer only to earlier ones.
class Graph : public std::enable_shared_from_this<Graph> {
public:
  explicit Graph(std::string name) : name(std::move(name)) {}

  // The private parts of the public classes.
  static Graph &of(const Expr &expr) { return *expr.graph; }
  static Graph &of(const KernelBuilder &builder) { return *builder.graph; }
  static const Node &nodeOf(const Expr &expr) {
    return expr.graph->nodes[expr.node];
  }
  static const std::optional<Expr> &exprOf(const ExprArg &x) { return x.expr; }
  static Scalar numberOf(const ExprArg &x) { return x.number; }
  static Location placeOf(const ExprArg &x) { return x.where; }
  Expr getExpr(NodeId node) { return {shared_from_this(), node}; }
  KernelBuilder getBuilder() { return KernelBuilder(shared_from_this()); }

  void checkOpen(Location where) const;
  /// Also refuses `what` inside a combiner.
  void checkOutsideCombiner(Location where, llvm::StringRef what) const;

  /// The node of an Expr that may be used here and now.
  NodeId use(const Expr &expr, Location where) const;
  /// Likewise, for one that `role` needs in this type. A number gets a node.
  NodeId use(const ExprArg &value, DType dtype, const llvm::Twine &role);

  NodeId add(Node node);
  NodeId addConstant(Scalar value);
  /// An op, at the level of its operands or at `least`.
  Expr addOp(DType dtype, NodeIds operands, Emitter emit,
             Level least = Level::Scalar);

  const std::string name;
  std::vector<Node> nodes;
  std::vector<Reduction> reductions;
  std::vector<Port> arguments, results;
  /// While a combiner is being called, its first node.
  std::optional<NodeId> combinerStart;
  /// Where the last argument was declared: as `toString` gives it, and the
  /// column.
  std::pair<std::string, unsigned> lastDeclared;
  bool isFinished = false;
};

/// A number that is not an Expr, in this type.
Scalar fitNumber(const ExprArg &number, DType dtype, const llvm::Twine &role);

/// Refuses what is no row, or may not be reduced here and now.
Graph &checkReducible(const Expr &row, Location where);

mlir::Value emitIdentity(mlir::ImplicitLocOpBuilder &, mlir::Type,
                         mlir::ValueRange operands);

} // namespace tally::detail

#endif // TALLY_COMPILER_BUILDER_GRAPH_H
