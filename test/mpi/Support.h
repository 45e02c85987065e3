// Every rank runs every test. One that left a test early would leave the others
// waiting, so no ASSERT may come before a collective.

#ifndef TALLY_TEST_MPI_SUPPORT_H
#define TALLY_TEST_MPI_SUPPORT_H

#include "tally/Mpi.h"

#include "test/unit/Support.h"

namespace tally::test {

inline int myRank(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int countRanks(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

} // namespace tally::test

#endif // TALLY_TEST_MPI_SUPPORT_H
