#include "compiler/linalg/Dimensions.h"
#include "compiler/linalg/Upstream.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tally;

static ArrayRef<int64_t> getShape(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

static bool isShaped(Value value) { return isa<ShapedType>(value.getType()); }

static LogicalResult verifyType(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!isShaped(value) || (tensor && !tensor.getEncoding()))
    return success();
  return emitError(value.getLoc(), "a kernel takes scalars and dense tensors "
                                   "of known rank, not ")
         << value.getType();
}

Dimensions::Set Dimensions::create(int64_t extent, bool isInArgument) {
  Set set = members.size();
  members.push_back({set, extent, isInArgument});
  return set;
}

Dimensions::Set Dimensions::find(Set member) {
  while (members[member].parent != member)
    member = members[member].parent = members[members[member].parent].parent;
  return member;
}

LogicalResult Dimensions::unite(Set left, Set right, Operation *op) {
  Member &kept = members[find(left)], &joined = members[find(right)];
  if (ShapedType::isDynamic(kept.extent))
    kept.extent = joined.extent;
  if (ShapedType::isStatic(joined.extent) && joined.extent != kept.extent)
    return op->emitOpError("needs one axis to have the extents ")
           << kept.extent << " and " << joined.extent;
  kept.isInArgument |= joined.isInArgument;
  joined.parent = kept.parent;
  return success();
}

Dimensions::Sets Dimensions::use(Value value) {
  auto sizes = uniform.find(value);
  if (sizes == uniform.end())
    return ofTensor.lookup(value);
  Sets sets;
  const Value *nextSize = sizes->second.begin();
  for (int64_t extent : getShape(value)) {
    sets.push_back(create(extent));
    if (ShapedType::isDynamic(extent))
      dynamicSizes.emplace_back(sets.back(), *nextSize++);
  }
  return sets;
}

static LogicalResult verifyMap(Operation *op, AffineMap map, Value operand) {
  if (!map.dropZeroResults().isProjectedPermutation())
    return op->emitOpError("has the indexing map ")
           << AffineMapAttr::get(map)
           << ", but a kernel can only permute and broadcast";
  for (auto [index, extent] : llvm::zip(map.getResults(), getShape(operand)))
    if (index == 0 && extent != 1)
      return op->emitOpError("takes a slice of ")
             << operand.getType() << "; the index 0 needs an extent of 1";
  return success();
}

LogicalResult Dimensions::visitNest(Operation *op) {
  LoopNest nest(op);
  auto isUniform = [&](Value operand) {
    return !isShaped(operand) || uniform.contains(operand);
  };
  auto isIndex = [](Operation &inner) {
    return classify(&inner) == SourceKind::Index;
  };
  if (llvm::all_of(op->getOperands(), isUniform) &&
      !llvm::is_contained(nest.isReduction, true) &&
      llvm::none_of(*nest.body, isIndex)) {
    for (OpResult result : op->getResults()) {
      SmallVector<Value> sizes =
          uniform.lookup(nest.getInit(result.getResultNumber()));
      uniform[result] = sizes;
    }
    return success();
  }

  Sets &own = loops[op];
  while (own.size() < nest.isReduction.size())
    own.push_back(create(ShapedType::kDynamic));
  for (auto [position, map, operand] :
       llvm::enumerate(nest.maps, op->getOperands())) {
    if (failed(verifyMap(op, map, operand)))
      return failure();
    Sets sets = use(operand);
    for (auto [index, set] : llvm::zip(map.getResults(), sets))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        if (failed(unite(own[loop.getPosition()], set, op)))
          return failure();
    if (position >= nest.inputCount)
      ofTensor[op->getResult(position - nest.inputCount)] = sets;
  }
  return success();
}

LogicalResult Dimensions::visitReshape(Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  Sets kept;
  for (auto [set, extent] : llvm::zip(use(source), getShape(source)))
    if (extent != 1)
      kept.push_back(set);
  ArrayRef<int64_t> shape = getShape(result);
  if (kept.size() + llvm::count(shape, 1) != shape.size())
    return op->emitOpError("merges or splits dimensions, but a kernel can only "
                           "add and drop those of extent 1");
  const Set *next = kept.begin();
  for (int64_t extent : shape)
    ofTensor[result].push_back(extent == 1 ? create(1) : *next++);
  return success();
}

LogicalResult Dimensions::visitDim(Operation *op) {
  Sets sets = use(op->getOperand(0));
  APInt position;
  if (!matchPattern(op->getOperand(1), m_ConstantInt(&position)) ||
      position.uge(sets.size()))
    return op->emitOpError("needs a constant that is less than the rank");
  measured[op] = sets[position.getZExtValue()];
  return success();
}

static LogicalResult verifyOther(Operation *op) {
  if (llvm::none_of(op->getOperands(), isShaped) &&
      llvm::none_of(op->getResults(), isShaped) && op->getNumRegions() == 0 &&
      isMemoryEffectFree(op))
    return success();
  if (isa<arith::ConstantOp>(op))
    return op->emitOpError("holds data, which a kernel cannot; pass it as an "
                           "argument");
  if (op->hasTrait<OpTrait::Elementwise>())
    return op->emitOpError("works on whole tensors; put it in a linalg.map, as "
                           "--convert-elementwise-to-linalg does");
  return op->emitOpError("is not an elementwise or reducing linalg.generic, "
                         "linalg.map or linalg.reduce, nor scalar arithmetic");
}

LogicalResult Dimensions::visit(Operation *op) {
  for (Value value : op->getResults())
    if (failed(verifyType(value)))
      return failure();
  switch (classify(op)) {
  case SourceKind::Nest:
    if (!isa<func::FuncOp>(op->getParentOp()))
      return op->emitOpError("stands in the body of another linalg op");
    return visitNest(op);
  case SourceKind::Empty:
    uniform[op->getResult(0)] = op->getOperands();
    return success();
  case SourceKind::Dim:
    return visitDim(op);
  case SourceKind::Reshape:
    return visitReshape(op);
  case SourceKind::Cast: {
    Sets sets = use(op->getOperand(0));
    for (auto [set, extent] : llvm::zip(sets, getShape(op->getResult(0))))
      if (failed(unite(set, create(extent), op)))
        return failure();
    ofTensor[op->getResult(0)] = sets;
    return success();
  }
  case SourceKind::Extract:
    if (llvm::all_of(getShape(op->getOperand(0)),
                     [](int64_t extent) { return extent == 1; }))
      return success();
    return op->emitOpError("picks one element of many, which a kernel cannot");
  case SourceKind::Index:
  case SourceKind::Assert:
    return success();
  case SourceKind::Other:
    break;
  }
  SplatElementsAttr splat;
  if (isa<arith::ConstantOp>(op) && matchPattern(op, m_Constant(&splat))) {
    uniform[op->getResult(0)] = {};
    return success();
  }
  return verifyOther(op);
}

/// A size of `tensor.empty` matters only where no argument gives the extent.
LogicalResult Dimensions::applySizes() {
  for (auto [set, size] : dynamicSizes) {
    const Member &member = members[find(set)];
    if (member.isInArgument || ShapedType::isStatic(member.extent))
      continue;
    Operation *source = size.getDefiningOp();
    APInt constant;
    Set known = 0;
    if (measured.contains(source))
      known = measured[source];
    else if (matchPattern(size, m_ConstantInt(&constant)) &&
             constant.isNonNegative())
      known = create(constant.getSExtValue());
    else
      return emitError(size.getLoc(), "the size of a tensor must be a constant "
                                      "or a tensor.dim");
    if (failed(unite(set, known, source)))
      return failure();
  }
  return success();
}

LogicalResult Dimensions::gather(func::FuncOp function) {
  for (Value argument : function.getArguments()) {
    if (failed(verifyType(argument)))
      return failure();
    for (int64_t extent : getShape(argument))
      ofTensor[argument].push_back(create(extent, /*isInArgument=*/true));
    operands.push_back(use(argument));
  }
  Block &body = function.front();
  WalkResult result = body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    return op->hasTrait<OpTrait::IsTerminator>() ? WalkResult::advance()
                                                 : WalkResult(visit(op));
  });
  if (result.wasInterrupted())
    return failure();
  for (Value returned : body.getTerminator()->getOperands())
    operands.push_back(use(returned));
  return applySizes();
}
