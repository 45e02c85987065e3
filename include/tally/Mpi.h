// Tally over MPI. MPI libraries differ in their ABI, so all of this is inline,
// and is compiled against the caller's own.

#ifndef TALLY_MPI_H
#define TALLY_MPI_H

#include "tally/Tally.h"
#include "tally/mpi/Op.h"
#include "tally/mpi/Reduce.h"

#endif // TALLY_MPI_H
