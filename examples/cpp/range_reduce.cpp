// A reduce over an iterator range, with `init` and the caller's operator.

#include "Host.h"

#include <numeric>

/// `op` is generic, so that it takes Exprs as well as numbers. It must be
/// associative and commutative, and have no state: it is compiled only once.
template <std::contiguous_iterator Iterator, typename T, typename Op>
  requires std::is_empty_v<Op>
T rangeReduce(Iterator first, Iterator last, T init, Op op,
              cudaStream_t stream = nullptr) {
  static const tally::Kernel kernel = [&] {
    tally::KernelBuilder k("range_reduce");
    tally::Expr x = k.row<std::iter_value_t<Iterator>>("x");
    k.result("result", k.reduce(x.as<T>(), k.scalar<T>("init"), op));
    return k.finish();
  }();
  std::span range(first, last);
  return kernel.fetch<T>(streamFor(range.data(), stream), range, init);
}

int main(int argc, char **argv) {
  return Host::run(argc, argv, [](Host &host) {
    std::vector<int32_t> values(70'001);
    std::iota(values.begin(), values.end(), 1'000'000);
    const int32_t *data = host.upload(values);
    auto test = [&](auto init, auto op, int count) {
      expect(
          rangeReduce(data, data + count, init, op, host.stream) ==
              std::accumulate(values.begin(), values.begin() + count, init, op),
          "the result of std::accumulate");
    };
    // `init` is joined once, however the work is divided.
    test(int64_t(100), std::plus(), 70'001);
    test(int64_t(100), std::plus(), 0);
    test(
        5U, [](const auto &a, const auto &b) { return a + b + a * b; }, 70'001);
    test(-1, std::bit_xor(), 70'001);
  });
}
