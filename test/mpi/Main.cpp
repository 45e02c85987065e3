#include "test/mpi/Support.h"

using namespace tally;

/// Destroyed after MPI_Finalize, as a user's static op is.
static std::optional<mpi::Op> survivor;

static bool refusesOps() {
  return failsWith("only between MPI_Init and MPI_Finalize",
                   [] { mpi::Op op(lib::combineSum.of(DType::BF16)); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test too.
int main(int argc, char **argv) {
  bool refusedBefore = refusesOps();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  testing::InitGoogleTest(&argc, argv);
  int failed = RUN_ALL_TESTS();
  survivor.emplace(lib::combineSum.of(DType::BF16));
  MPI_Finalize();

  if (!refusedBefore || !refusesOps()) {
    std::fputs("an op was not refused while MPI was not running\n", stderr);
    return 1;
  }
  return failed;
}
