#include "test/deployment/Golden.h"

#include <gtest/gtest.h>

#include <numeric>

namespace tally {

std::span<const std::byte> getGoldenBytes() {
  static constexpr unsigned char bytes[] = {
#include "Version1.inc"
  };
  return std::as_bytes(std::span(bytes));
}

void reportMissingGpu(const std::string &cause) {
  const char *required = std::getenv("TALLY_REQUIRE_GPU");
  if (required && std::string(required) == "1")
    FAIL() << cause;
  GTEST_SKIP() << cause;
}

namespace {

using Ints = std::vector<int32_t>;

/// Calls of `scale_sum`, which scales x in place, by 2 unless told otherwise,
/// and sums it.
class GoldenCalls {
public:
  explicit GoldenCalls(Device &device) : device(device) {}

  void checkFlat() {
    Ints values(100'000);
    std::iota(values.begin(), values.end(), -50'000);
    View x = put(values, {values.size()});
    EXPECT_EQ(sums({x, Scalar{DType::I32, 3}}, Whole{}, {}), Ints{-150'000});
    EXPECT_EQ(get<int32_t>(x, 2), (Ints{-150'000, -149'997}));
  }

  void checkColumns() {
    View x = put(Ints{1, 2, 3, 4, 5, 6}, {2, 3});
    EXPECT_EQ(sums({x}, Axes{{0}}, {3}), (Ints{10, 14, 18}));
  }

  void checkSegments() {
    View x = put(Ints{1, 2, 3, 4, 5, 6}, {6});
    View offsets = put<int64_t>({0, 2, 2, 5}, {4}, DType::I64);
    EXPECT_EQ(sums({x}, Segments{offsets}, {3}), (Ints{6, 0, 24}));
    EXPECT_EQ(get<int32_t>(x, 6), (Ints{2, 4, 6, 8, 10, 6}));
  }

  void checkMixedList() {
    List list = {put(Ints{1, 2, 3}, {3}),
                 put<int16_t>({-4, 50}, {2}, DType::I16)};
    EXPECT_EQ(sums({list}, Whole{}, {}), Ints{104});
    EXPECT_EQ(get<int16_t>(list[1], 2), (std::vector<int16_t>{-8, 100}));
  }

private:
  template <typename T>
  View put(const std::vector<T> &values, std::vector<uint64_t> shape,
           DType dtype = DType::I32) {
    size_t bytes = values.size() * sizeof(T);
    std::byte *data = buffers.emplace_back(device.allocate(bytes)).get();
    device.stream().upload(data, values.data(), bytes);
    return {&device, data, dtype, std::move(shape)};
  }

  template <typename T>
  std::vector<T> get(const View &view, size_t count) {
    std::vector<T> values(count);
    device.stream().download(values.data(), view.data, count * sizeof(T));
    return values;
  }

  Ints sums(std::vector<Operand> arguments, Rows rows,
            const std::vector<uint64_t> &shape) {
    size_t count = shape.empty() ? 1 : shape.front();
    View result = put(Ints(count, -1), shape);
    kernel.launch(device.stream(),
                  {std::move(arguments), {Omitted{}, result}, std::move(rows)});
    return get<int32_t>(result, count);
  }

  Device &device;
  Kernel kernel = KernelFile::fromBytes(getGoldenBytes()).kernel("scale_sum");
  std::vector<Buffer> buffers;
};

} // namespace

void checkGoldenFile(Device &device) {
  GoldenCalls calls(device);
  calls.checkFlat();
  calls.checkColumns();
  calls.checkSegments();
  calls.checkMixedList();
}

} // namespace tally
