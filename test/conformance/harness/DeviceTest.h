#ifndef TALLY_TEST_CONFORMANCE_HARNESS_DEVICETEST_H
#define TALLY_TEST_CONFORMANCE_HARNESS_DEVICETEST_H

#include "runtime/Device.h"

#include <gtest/gtest.h>

namespace conformance {

/// Adds a test that needs no device.
void addTest(const std::string &suite, const std::string &name,
             const std::function<void()> &body);

enum class Tiles : uint8_t { Included, LeftOut };

/// Adds `suite.name/cpu`, `suite.name/tile` and `suite.name/cuda`.
void addDeviceTest(const std::string &suite, const std::string &name,
                   const std::function<void(tally::Stream &)> &body,
                   Tiles tiles = Tiles::Included);

/// Has `main` call a function that adds tests.
struct TestFamily {
  explicit TestFamily(void (*addTests)());
};

} // namespace conformance

/// Like TEST, on each device. The body sees `stream`.
#define DEVICE_TEST(Suite, Name)                                               \
  static void Suite##Name(tally::Stream &stream);                              \
  static const conformance::TestFamily Suite##Name##Family(                    \
      [] { conformance::addDeviceTest(#Suite, #Name, Suite##Name); });         \
  static void Suite##Name(tally::Stream &stream)

#endif // TALLY_TEST_CONFORMANCE_HARNESS_DEVICETEST_H
