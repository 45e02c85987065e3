#include "dialect/Dialect.h"
#include "dialect/Syntax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;

#include "dialect/Dialect.cpp.inc"
#include "dialect/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/Attributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/Types.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/Ops.cpp.inc"

void TallyDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialect/Attributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialect/Ops.cpp.inc"
      >();
}

bool tally::isScalarType(Type type) {
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  return isa<Float8E4M3FNType, Float8E5M2Type, Float16Type, BFloat16Type,
             Float32Type, Float64Type>(type);
}

bool tally::isRowType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isScalarType(tensor.getElementType()) &&
         tensor == getRowType(tensor.getElementType());
}

RankedTensorType tally::getRowType(Type element) {
  return RankedTensorType::get({ShapedType::kDynamic}, element);
}
