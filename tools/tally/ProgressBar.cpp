#include "tools/tally/ProgressBar.h"

#include "tools/tally/Console.h"

#include "llvm/Support/FormatVariadic.h"

namespace tally::cli {

/// "13.4 GB".
static std::string formatSize(uint64_t bytes) {
  constexpr std::array units = {"kB", "MB", "GB", "TB"};
  double size = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; size >= 1000 && unit + 1 < units.size(); ++unit)
    size /= 1000;
  return llvm::formatv("{0:f1} {1}", size, units[unit]);
}

ProgressBar::~ProgressBar() { eraseStatus(); }

void ProgressBar::moveTo(uint64_t bytes) {
  done = bytes;
  draw();
}

void ProgressBar::advance(uint64_t bytes) {
  unsigned before = percent();
  done += bytes;
  if (percent() != before)
    draw();
}

unsigned ProgressBar::percent() const {
  // The total leaves out pipes.
  if (done >= total)
    return 100;
  return static_cast<unsigned>(100 * static_cast<double>(done) /
                               static_cast<double>(total));
}

void ProgressBar::draw() const {
  if (total != 0)
    showStatus(llvm::formatv("[{0,-25}] {1,3}% of {2}",
                             std::string(percent() / 4, '#'), percent(),
                             formatSize(total))
                   .str());
}

} // namespace tally::cli
