// Functions from linalg, which say themselves how their rows are found.

#include "test/conformance/harness/DeviceTest.h"

#include "tally/Kernel.h"

#include <gtest/gtest.h>

using namespace tally;

/// For each column, the greatest of x + bias, with a bias for each row.
static constexpr const char *source = R"(
  #both = affine_map<(i, j) -> (i, j)>
  #row = affine_map<(i, j) -> (i)>
  func.func @peaks(%x: tensor<?x3xf32>, %bias: tensor<?xf32>,
                   %init: tensor<3xf32>) -> tensor<3xf32> {
    %biased = linalg.generic {indexing_maps = [#both, #row, #both],
                              iterator_types = ["parallel", "parallel"]}
        ins(%x, %bias : tensor<?x3xf32>, tensor<?xf32>)
        outs(%x : tensor<?x3xf32>) {
    ^bb0(%a: f32, %b: f32, %unused: f32):
      %sum = arith.addf %a, %b : f32
      linalg.yield %sum : f32
    } -> tensor<?x3xf32>
    %peaks = linalg.reduce { arith.maximumf } ins(%biased : tensor<?x3xf32>)
        outs(%init : tensor<3xf32>) dimensions = [0]
    return %peaks : tensor<3xf32>
  })";

DEVICE_TEST(RowsLinalg, Rule6_AFunctionBringsItsAxes) {
  std::vector<Buffer> buffers;
  auto place = [&](const std::vector<float> &values,
                   std::vector<uint64_t> shape) {
    size_t bytes = values.size() * sizeof(float);
    void *data = buffers.emplace_back(stream.device().allocate(bytes)).get();
    stream.upload(data, values.data(), bytes);
    return View{&stream.device(), data, DType::F32, std::move(shape)};
  };
  std::vector<float> peaks(3);
  View result = place(peaks, {3});
  Kernel::fromSource(source, "peaks.mlir")
      .launch(stream, {{place({1, 50, 3, 4, 5, 6}, {2, 3}),
                        place({10, 20}, {2}), place({0, 0, 99}, {3})},
                       {result}});
  stream.download(peaks.data(), result.data, peaks.size() * sizeof(float));
  EXPECT_EQ(peaks, (std::vector<float>{24, 60, 99}));
}
