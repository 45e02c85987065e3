// The unscaling step of mixed-precision training, behind its usual signature.

#include "Host.h"

#include <cmath>

/// Multiplies the finite gradients by `scale`. Sets `*overflow`, which is on
/// the device, if any is NaN or Inf, and never clears it. Does not wait.
extern "C" int scaleCheckOverflow(float *grads, size_t n, float scale,
                                  uint8_t *overflow, cudaStream_t stream) {
  try {
    static const tally::Kernel kernel = [] {
      tally::KernelBuilder k("scale_check_overflow");
      tally::Expr g = k.row<float>("grads");
      k.resultInPlace(g, select(isFinite(g), g * k.scalar<float>("scale"), g));
      k.result("overflow", hasNaNOrInf(g, k.scalar<bool>("overflow")));
      return k.finish();
    }();
    kernel(streamFor(overflow, stream), std::span(grads, n), scale,
           tally::carry("overflow", overflow));
    return 0;
  } catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

int main(int argc, char **argv) {
  return Host::run(argc, argv, [](Host &host) {
    constexpr size_t n = 5001;
    // The flag is one byte of a buffer, and its neighbours are left alone.
    uint8_t *buffer = host.upload(std::vector<uint8_t>{7, 0, 7});
    auto step = [&](float last, float scaledLast, uint8_t flag) {
      std::vector<float> values(n, 8), expected(n, 2);
      values.back() = last;
      expected.back() = scaledLast;
      float *grads = host.upload(values);
      expect(scaleCheckOverflow(grads, n, 0.25F, buffer + 1, host.stream) == 0,
             "success");
      expect(host.download(grads, n) == expected, "scaled gradients");
      expect(host.download(buffer, 3) == std::vector<uint8_t>{7, flag, 7},
             "the flag to be " + std::to_string(flag));
    };
    step(4, 1, 0);
    step(INFINITY, INFINITY, 1);
    step(4, 1, 1);
  });
}
