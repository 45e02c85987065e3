#include "test/conformance/interpreter/Storage.h"
#include "dialect/Dialect.h"
#include "test/conformance/interpreter/Arithmetic.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Builders.h"

using namespace conformance;
using namespace mlir;
using namespace mlir::tally;

const Storage::Casts &Storage::castsOf(const std::string &stored, Type type) {
  Casts &found = casts[type][stored];
  if (found.widen)
    return found;
  OpBuilder builder(type.getContext());
  builder.setInsertionPointToEnd(&block);
  Location location = builder.getUnknownLoc();
  Type narrow = parseType(stored, type.getContext());
  auto cast = [&](Type from, Type to) {
    return CastOp::create(builder, location, to,
                          block.addArgument(from, location),
                          narrow.isUnsignedInteger(), /*saturate=*/false);
  };
  found = {cast(getSignless(narrow), type), cast(type, getSignless(narrow))};
  return found;
}

uint64_t Storage::load(const std::string &stored, Type type, uint64_t bits) {
  if (stored == "i1")
    bits = bits != 0;
  return compute(castsOf(stored, type).widen, bits);
}

uint64_t Storage::store(const std::string &stored, Type type, uint64_t bits) {
  return compute(castsOf(stored, type).narrow, bits);
}
