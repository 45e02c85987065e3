#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_SCALAROPS_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_SCALAROPS_H

#include "runtime/Device.h"
#include "test/conformance/harness/Numbers.h"

namespace conformance {

/// The types inside a kernel, where integers have no sign.
inline constexpr std::array scalarTypes = {
    DType::Bool, DType::I8,       DType::I16,   DType::I32,
    DType::I64,  DType::F16,      DType::BF16,  DType::F32,
    DType::F64,  DType::F8E4M3FN, DType::F8E5M2};

/// Those of them that tiles have.
inline constexpr std::array tileTypes = {DType::Bool, DType::I8,  DType::I16,
                                         DType::I32,  DType::I64, DType::F16,
                                         DType::F32};

using Types = std::span<const DType>;

Types typesOf(const tally::Device &device);
bool contains(Types types, DType type);

std::string mlirName(DType type);

/// The integer type that is as wide as a float type.
DType integerLike(DType type);

/// An op at one choice of types.
struct ScalarOp {
  /// What comes before the operands: "arith.addf", "arith.cmpi slt,".
  std::string head;
  std::vector<DType> operands;
  DType result;
  bool isConversion = false;
};

/// Every op that a body may hold and that has operands, at every choice of
/// these types.
std::vector<ScalarOp> scalarOps(Types types = scalarTypes);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_SCALAROPS_H
