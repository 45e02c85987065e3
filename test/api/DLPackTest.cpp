#include "test/api/Support.h"

#include <dlpack/dlpack.h>

namespace tally::test {
namespace {

class DLPack : public testing::Test {
protected:
  std::vector<float> values = {-1, 1, 2, 3, 4, 5, 6};
  int64_t shape[2] = {2, 3}, strides[2] = {3, 1};
  DLManagedTensorVersioned managed = {
      {1, 3},
      nullptr,
      [](DLManagedTensorVersioned *) { ADD_FAILURE() << "it was deleted"; },
      0,
      {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 4}};
  DLTensor &tensor = managed.dl_tensor;
};

TEST_F(DLPack, StridesCountElementsAndTheOffsetBytes) {
  auto columns = [&] {
    return lib::sum.fetch<std::vector<float>>(cpu(), managed, Axes{{0}});
  };
  EXPECT_EQ(columns(), (std::vector<float>{5, 7, 9}));
  tensor.strides = nullptr;
  EXPECT_EQ(columns(), (std::vector<float>{5, 7, 9}));
  tensor.strides = strides;
  strides[1] = -1;
  tensor.byte_offset = 12;
  EXPECT_EQ(columns(), (std::vector<float>{9, 7, 5}));
}

TEST_F(DLPack, RankZeroAndEmptyTensorsHaveNullFields) {
  DLTensor scalar = tensor, empty = tensor;
  scalar.ndim = 0;
  scalar.shape = scalar.strides = nullptr;
  empty.data = nullptr;
  shape[0] = 0;
  EXPECT_EQ(lib::sum.fetch<float>(cpu(), empty, scalar), 1);
}

TEST_F(DLPack, IsWrittenInPlaceUnlessReadOnly) {
  lib::scaleCheck(cpu(), managed, 2);
  managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  EXPECT_ERROR(lib::scaleCheck(cpu(), managed, 2), "read-only");
  EXPECT_EQ(values, (std::vector<float>{-1, 2, 4, 6, 8, 10, 12}));
  EXPECT_EQ(lib::sum.fetch<float>(cpu(), managed), 42);
}

TEST_F(DLPack, Types) {
  auto typeOf = [&](uint8_t code, uint8_t bits, uint16_t lanes = 1) {
    tensor.dtype = {code, bits, lanes};
    return view(tensor).dtype;
  };
  EXPECT_EQ(typeOf(kDLBool, 8), DType::Bool);
  EXPECT_EQ(typeOf(kDLInt, 8), DType::I8);
  EXPECT_EQ(typeOf(kDLUInt, 64), DType::U64);
  EXPECT_EQ(typeOf(kDLFloat, 16), DType::F16);
  EXPECT_EQ(typeOf(kDLBfloat, 16), DType::BF16);
  EXPECT_EQ(typeOf(kDLFloat8_e4m3fn, 8), DType::F8E4M3FN);
  EXPECT_EQ(typeOf(kDLFloat8_e5m2, 8), DType::F8E5M2);
  EXPECT_ERROR(typeOf(kDLFloat8_e4m3, 8), "a type that Tally lacks: code 8");
  EXPECT_ERROR(typeOf(kDLComplex, 64), "a type that Tally lacks");
  EXPECT_ERROR(typeOf(kDLInt, 4), "4 bits");
  EXPECT_ERROR(typeOf(kDLFloat, 32, 4), "4 lanes");
}

TEST_F(DLPack, WhatCannotBeReadIsRefused) {
  strides[0] = INT64_MAX / 2;
  EXPECT_ERROR(view(managed), "which is too large");
  shape[0] = -1;
  EXPECT_ERROR(view(managed), "has the extent -1");
  tensor.device = {kDLROCM, 0};
  EXPECT_ERROR(view(managed), "neither the host nor a CUDA GPU");
  tensor.shape = nullptr;
  EXPECT_ERROR(view(managed), "of rank 2 has no shape");
  managed.version = {2, 0};
  EXPECT_ERROR(view(managed), "has version 2.0, but Tally reads 1.x");
}

} // namespace
} // namespace tally::test
