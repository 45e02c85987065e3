#ifndef TALLY_TEST_API_SUPPORT_H
#define TALLY_TEST_API_SUPPORT_H

#include "tally/Tally.h"
#include "test/unit/Support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tally::test {

inline constexpr float inf = INFINITY, nan = NAN;

inline Stream &cpu() {
  static const auto device = openCpu(3);
  return device->stream();
}

/// With no GPU its tests are skipped, or fail if the environment has
/// TALLY_REQUIRE_GPU=1.
class OnDevice : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    try {
      device =
          GetParam() == "cpu" ? cpu().device().shared_from_this() : openCuda();
    } catch (const Error &error) {
      const char *required = std::getenv("TALLY_REQUIRE_GPU");
      if (required && std::string(required) == "1")
        FAIL() << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  Stream &stream() { return device->stream(); }

  /// A copy on the device, which lasts as long as the test.
  template <typename T>
  std::span<T> upload(const std::vector<T> &values) {
    size_t bytes = values.size() * sizeof(T);
    void *memory = buffers.emplace_back(device->allocate(bytes)).get();
    stream().upload(memory, values.data(), bytes);
    return {static_cast<T *>(memory), values.size()};
  }

  template <typename T>
  std::vector<T> download(std::span<T> data) {
    std::vector<T> values(data.size());
    stream().download(values.data(), data.data(), data.size_bytes());
    return values;
  }

  template <typename T>
  T download(T *element) {
    return download(std::span(element, 1))[0];
  }

  std::shared_ptr<Device> device;

private:
  std::vector<Buffer> buffers;
};

template <typename T>
std::vector<T> countFrom(T first, size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

} // namespace tally::test

#define TALLY_TEST_ON(Suite, ...)                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__),              \
                           [](const auto &info) { return info.param; })

#endif // TALLY_TEST_API_SUPPORT_H
