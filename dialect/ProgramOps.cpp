#include "dialect/Dialect.h"

using namespace mlir;
using namespace mlir::tally;

Operation *ProgramOp::getCode() {
  return mlir::SymbolTable::lookupSymbolIn(*this, codeName);
}

LogicalResult ProgramOp::verifyRegions() {
  Operation *code = getCode();
  if (!code || !code->hasTrait<OpTrait::SymbolTable>())
    return emitOpError("needs a module named @") << codeName;
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom(*this, getFunction()))
    return emitOpError("launches ") << getFunction() << ", which is not there";
  return success();
}
