#ifndef TALLY_DTYPE_H
#define TALLY_DTYPE_H

#include <array>
#include <cstdint>
#include <string_view>

namespace tally {

/// An element type. A bool takes one byte, and any nonzero byte is true.
enum class DType : uint8_t {
  Bool,
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  I64,
  U64,
  F16,
  BF16,
  F32,
  F64,
  F8E4M3FN,
  F8E5M2,
};

enum class DTypeKind : uint8_t { Bool, Signed, Unsigned, Float };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  unsigned bytes;
};

inline constexpr std::array<DTypeInfo, 15> dtypes = {{
    {DType::Bool, "bool", DTypeKind::Bool, 1},
    {DType::I8, "i8", DTypeKind::Signed, 1},
    {DType::U8, "u8", DTypeKind::Unsigned, 1},
    {DType::I16, "i16", DTypeKind::Signed, 2},
    {DType::U16, "u16", DTypeKind::Unsigned, 2},
    {DType::I32, "i32", DTypeKind::Signed, 4},
    {DType::U32, "u32", DTypeKind::Unsigned, 4},
    {DType::I64, "i64", DTypeKind::Signed, 8},
    {DType::U64, "u64", DTypeKind::Unsigned, 8},
    {DType::F16, "f16", DTypeKind::Float, 2},
    {DType::BF16, "bf16", DTypeKind::Float, 2},
    {DType::F32, "f32", DTypeKind::Float, 4},
    {DType::F64, "f64", DTypeKind::Float, 8},
    {DType::F8E4M3FN, "f8e4m3fn", DTypeKind::Float, 1},
    {DType::F8E5M2, "f8e5m2", DTypeKind::Float, 1},
}};

constexpr const DTypeInfo &infoOf(DType dtype) {
  return dtypes[static_cast<size_t>(dtype)];
}
constexpr std::string_view nameOf(DType dtype) { return infoOf(dtype).name; }
constexpr DTypeKind kindOf(DType dtype) { return infoOf(dtype).kind; }
constexpr unsigned bytesOf(DType dtype) { return infoOf(dtype).bytes; }
constexpr bool isFloat(DType dtype) {
  return kindOf(dtype) == DTypeKind::Float;
}

/// The type with this name. Throws an Error that lists the names.
DType parseDType(std::string_view name);

} // namespace tally

#endif // TALLY_DTYPE_H
