#ifndef TALLY_TEST_UNIT_SUPPORT_H
#define TALLY_TEST_UNIT_SUPPORT_H

#include "tally/Error.h"

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace tally {

/// Succeeds if `action` throws an Error whose message contains `expected`.
inline testing::AssertionResult failsWith(const std::string &expected,
                                          const std::function<void()> &action) {
  try {
    action();
  } catch (const Error &error) {
    if (std::string(error.what()).find(expected) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the error is: " << error.what();
  }
  return testing::AssertionFailure() << "there is no error";
}

/// Calls `action` on this many threads at once, with each one's number.
inline void onThreads(unsigned count,
                      const std::function<void(unsigned)> &action) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i)
    threads.emplace_back(action, i);
}

} // namespace tally

#define EXPECT_ERROR(statement, message)                                       \
  EXPECT_TRUE(::tally::failsWith(message, [&] { statement; }))

#endif // TALLY_TEST_UNIT_SUPPORT_H
