// In place of, with nvcc:
//
//   thrust::transform_reduce(
//       thrust::cuda::par.on(stream), data, data + n,
//       [=] __device__(float x) -> float { return (x - c) * (x - c); },
//       0.0f, thrust::plus<float>());

#include "Host.h"

float spread(tally::Stream &stream, const float *data, size_t n, float c) {
  static const tally::Kernel kernel = [] {
    tally::KernelBuilder k("spread");
    tally::Expr x = k.row<float>("x");
    tally::Expr d = x - k.scalar<float>("c");
    k.result("total", sum(d * d));
    return k.finish();
  }();
  return kernel.fetch<float>(stream, std::span(data, n), c);
}

int main(int argc, char **argv) {
  return Host::run(argc, argv, [](Host &host) {
    // Small integers, so that the sum is exact in any order.
    std::vector<float> values(100'003);
    float expected = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = float(i % 7);
      expected += (values[i] - 3) * (values[i] - 3);
    }
    const float *data = host.upload(values);
    tally::Stream &stream = streamFor(data, host.stream);
    expect(spread(stream, data, values.size(), 3) == expected, "a loop's sum");
    expect(spread(stream, data, 0, 3) == 0, "0 for no elements");
  });
}
