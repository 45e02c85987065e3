#include "compiler/builder/Emit.h"
#include "compiler/lowering/FromRuntime.h"

#include <set>

using namespace mlir;
using namespace mlir::tally;
using namespace ::tally::detail;

auto ::tally::detail::getAttribute(Type type, uint64_t bits) -> TypedAttr {
  unsigned width = type.getIntOrFloatBitWidth();
  APInt value = APInt(64, width == 1 ? uint8_t(bits) != 0 : bits).trunc(width);
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), value));
  return IntegerAttr::get(type, value);
}

namespace {

class KernelEmitter {
public:
  KernelEmitter(const Graph &graph, ModuleOp module)
      : graph(graph),
        b(ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody())),
        values(graph.nodes.size()), rows(graph.nodes.size()) {}

  KernelOp run() {
    auto kernel = KernelOp::create(b, graph.name, describe(graph.arguments),
                                   describe(graph.results), RowsAttr());
    Block *body = b.createBlock(&kernel.getBodyRegion());
    for (const Port &argument : graph.arguments)
      (argument.parameter.isTensor ? rows : values)[argument.node] =
          body->addArgument(getType(argument.parameter), b.getLoc());

    NodeIds results;
    for (const Port &result : graph.results)
      results.push_back(result.node);
    for (NodeId id : findNeeded(results, [](NodeId) { return true; }))
      if (graph.nodes[id].level == Level::Scalar && !values[id])
        emitScalar(id);
    ReturnOp::create(b, getOutsideBodies(results));
    return kernel;
  }

private:
  Type getType(::tally::DType dtype) {
    return getSignless(toType(b.getContext(), dtype));
  }
  Type getType(NodeId id) { return getType(graph.nodes[id].dtype); }
  Type getType(const ::tally::Parameter &parameter) {
    Type element = getType(parameter.dtype);
    return parameter.isTensor ? getRowType(element) : element;
  }

  ArrayAttr describe(ArrayRef<Port> ports) {
    SmallVector<Attribute> parameters;
    for (const auto &[parameter, node] : ports) {
      Type type = getType(parameter);
      parameters.push_back(ParameterAttr::get(
          b.getContext(), b.getStringAttr(parameter.name), type,
          kindOf(parameter.dtype) == ::tally::DTypeKind::Unsigned,
          parameter.inPlaceOf.has_value(),
          parameter.defaultBits ? getAttribute(type, *parameter.defaultBits)
                                : TypedAttr(),
          parameter.isNonNegative));
    }
    return b.getArrayAttr(parameters);
  }

  /// The nodes that `roots` depend on through those that `follow` accepts.
  std::set<NodeId> findNeeded(ArrayRef<NodeId> roots,
                              function_ref<bool(NodeId)> follow) const {
    std::set<NodeId> needed;
    SmallVector<NodeId> pending(roots);
    while (!pending.empty()) {
      NodeId id = pending.pop_back_val();
      if (!follow(id) || !needed.insert(id).second)
        continue;
      const Node &node = graph.nodes[id];
      llvm::append_range(pending, node.operands);
      if (!node.reduction)
        continue;
      const Reduction &reduction = graph.reductions[*node.reduction];
      llvm::append_range(pending, llvm::concat<const NodeId>(reduction.rows,
                                                             reduction.init,
                                                             reduction.joined));
    }
    return needed;
  }

  SmallVector<Value> lookUp(ArrayRef<NodeId> ids) const {
    return llvm::map_to_vector(ids, [&](NodeId id) { return values[id]; });
  }

  /// Fills a map's body or a combiner. A node without an op is an argument
  /// of the block.
  void emitBody(Level level, ArrayRef<NodeId> yielded,
                function_ref<Value(NodeId)> getArgument) {
    auto isInside = [&](NodeId id) { return graph.nodes[id].level == level; };
    for (NodeId id : findNeeded(yielded, isInside)) {
      const Node &node = graph.nodes[id];
      values[id] = node.emit ? node.emit(b, getType(id), lookUp(node.operands))
                             : getArgument(id);
    }
    YieldOp::create(b, lookUp(yielded));
  }

  /// One map that computes these rows, unless they are all arguments.
  SmallVector<Value> getRows(ArrayRef<NodeId> ids) {
    if (llvm::all_of(ids, [&](NodeId id) { return rows[id] != nullptr; }))
      return llvm::map_to_vector(ids, [&](NodeId id) { return rows[id]; });

    SmallVector<Type> types = llvm::map_to_vector(
        ids, [&](NodeId id) -> Type { return getRowType(getType(id)); });
    auto map = MapOp::create(b, types, ValueRange());
    OpBuilder::InsertionGuard guard(b);
    Block *body = b.createBlock(&map.getElement());
    emitBody(Level::Row, ids, [&](NodeId id) {
      map.getInputsMutable().append(rows[id]);
      return body->addArgument(getType(id), b.getLoc());
    });
    return map.getResults();
  }

  /// Scalars as they are, and rows as tensors.
  SmallVector<Value> getOutsideBodies(ArrayRef<NodeId> ids) {
    return llvm::map_to_vector(ids, [&](NodeId id) {
      return graph.nodes[id].level == Level::Row ? getRows(id).front()
                                                 : values[id];
    });
  }

  void emitScalar(NodeId id) {
    const Node &node = graph.nodes[id];
    if (node.reduction)
      emitReduction(graph.reductions[*node.reduction]);
    else
      values[id] = node.emit(b, getType(id), getOutsideBodies(node.operands));
  }

  void emitReduction(const Reduction &reduction) {
    SmallVector<Type> types = llvm::map_to_vector(
        reduction.results, [&](NodeId id) { return getType(id); });
    auto reduce = ReduceOp::create(b, types, getRows(reduction.rows),
                                   lookUp(reduction.init));
    OpBuilder::InsertionGuard guard(b);
    Block *body = b.createBlock(&reduce.getCombiner());
    for (NodeId id : reduction.states)
      values[id] = body->addArgument(getType(id), b.getLoc());
    emitBody(Level::Combiner, reduction.joined,
             [&](NodeId id) { return values[id]; });
    for (auto [id, value] : llvm::zip(reduction.results, reduce.getResults()))
      values[id] = value;
  }

  const Graph &graph;
  ImplicitLocOpBuilder b;
  /// Of each node. For a row, its element in the latest map.
  std::vector<Value> values;
  /// Of each row argument.
  std::vector<Value> rows;
};

} // namespace

auto ::tally::detail::emitKernel(const Graph &graph, ModuleOp module)
    -> KernelOp {
  return KernelEmitter(graph, module).run();
}
