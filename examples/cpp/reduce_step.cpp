// The local step of an all-reduce, with its type and operator chosen at run
// time. One function replaces a hand-written kernel for each pair.

#include "Host.h"

#include <algorithm>

enum DataType { Int8, Int32, Uint64, Float16, Float32, Float64 };
enum ReduceOp { Sum, Prod, Min, Max };

constexpr std::array types = {tally::DType::I8,  tally::DType::I32,
                              tally::DType::U64, tally::DType::F16,
                              tally::DType::F32, tally::DType::F64};
constexpr std::array operators = {
    tally::lib::combineSum, tally::lib::combineProd, tally::lib::combineMin,
    tally::lib::combineMax};

/// For when the communicator is made, so that no collective waits for a
/// compile. It covers every count and alignment.
void prepareReduceStep(DataType type, ReduceOp op, tally::Stream &stream) {
  tally::View any =
      tally::view(static_cast<void *>(nullptr), types.at(type), {2});
  operators.at(op).preload(stream, any, any);
}

/// to[i] = a[i] op b[i], where `to` may be `a` or `b`. Does not wait.
void reduceStep(void *to, const void *a, const void *b, size_t count,
                DataType type, ReduceOp op, cudaStream_t stream) {
  tally::DType dtype = types.at(type);
  operators.at(op)(streamFor(to, stream), tally::view(a, dtype, {count}),
                   tally::view(b, dtype, {count}),
                   tally::out(tally::view(to, dtype, {count})));
}

template <typename T, typename Combine>
static void test(Host &host, DataType type, ReduceOp op, Combine combine) {
  constexpr size_t count = 3001;
  std::vector<T> mine(count), theirs(count), expected(count);
  for (size_t i = 0; i < count; ++i) {
    mine[i] = T(i % 11);
    theirs[i] = T(i % 7);
    expected[i] = i == 0 ? mine[i] : T(combine(mine[i], theirs[i]));
  }
  T *a = host.upload(mine), *b = host.upload(theirs);
  prepareReduceStep(type, op, streamFor(a, host.stream));
  // In place, on a chunk that starts at an odd element.
  reduceStep(a + 1, a + 1, b + 1, count - 1, type, op, host.stream);
  expect(host.download(a, count) == expected, "a loop's results");
}

int main(int argc, char **argv) {
  return Host::run(argc, argv, [](Host &host) {
    test<float>(host, Float32, Sum, std::plus());
    test<int8_t>(host, Int8, Prod, std::multiplies());
    test<double>(host, Float64, Min, std::ranges::min);
    test<uint64_t>(host, Uint64, Max, std::ranges::max);
    // The bits of halves that are not negative are in the order of their
    // values.
    test<uint16_t>(host, Float16, Max, std::ranges::max);
  });
}
