// Takes the place of this folder's other files where there is no nvcc.

#include "tools/bench/Platform.h"

namespace tally::bench {

std::unique_ptr<Platform> openGpuPlatform(size_t) {
  throw Unavailable("built without nvcc, which the ceilings and peers need");
}

} // namespace tally::bench
