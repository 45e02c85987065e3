#ifndef TALLY_MPI_CHECKS_H
#define TALLY_MPI_CHECKS_H

#include "tally/Error.h"

#include <mpi.h>

#include <string>

namespace tally::detail::mpi {

/// MPI returns an error only if the caller has set MPI_ERRORS_RETURN.
inline void check(int status, const char *function) {
  if (status == MPI_SUCCESS)
    return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw Error(std::string(function) + " failed: " + text);
}

/// Whether MPI may be called. It ends the process if it may not.
inline bool isRunning() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended;
}

inline void requireRunning() {
  if (!isRunning())
    throw Error("tally::mpi works only between MPI_Init and MPI_Finalize");
}

} // namespace tally::detail::mpi

#endif // TALLY_MPI_CHECKS_H
