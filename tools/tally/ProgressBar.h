#ifndef TALLY_TOOLS_TALLY_PROGRESSBAR_H
#define TALLY_TOOLS_TALLY_PROGRESSBAR_H

#include <cstdint>

namespace tally::cli {

/// Shows on a terminal how many bytes of a total are done, while it lives.
class ProgressBar {
public:
  explicit ProgressBar(uint64_t total) : total(total) {}
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &operator=(const ProgressBar &) = delete;
  ~ProgressBar();

  void moveTo(uint64_t bytes);
  /// Draws only if the percentage changes.
  void advance(uint64_t bytes);

private:
  unsigned percent() const;
  void draw() const;

  uint64_t total;
  uint64_t done = 0;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_PROGRESSBAR_H
