#ifndef TALLY_TEST_FUZZ_FUZZER_H
#define TALLY_TEST_FUZZ_FUZZER_H

#include "tally/Error.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

namespace tally::fuzz {

inline void require(bool holds, const char *what) {
  if (holds)
    return;
  std::fprintf(stderr, "not true: %s\n", what);
  std::abort();
}

/// What a replay reports of the last input.
inline bool wasAccepted = false;

/// Whether `action` returns. The only other way out is an Error with a message.
template <typename Action>
bool accepts(Action action) {
  try {
    action();
    return true;
  } catch (const Error &error) {
    require(*error.what() != '\0', "an error has a message");
    return false;
  }
}

inline std::string_view asText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

} // namespace tally::fuzz

#endif // TALLY_TEST_FUZZ_FUZZER_H
