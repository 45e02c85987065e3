// Linked into every test program, so that none depends on the user's cache or
// adds to it.

#include <cstdlib>

[[gnu::constructor]] static void leaveUsersCacheAlone() {
  setenv("TALLY_CACHE_DIR", "", /*overwrite=*/1);
  unsetenv("TALLY_CACHE_SIZE");
}
