# Defines Tally::Tally, which compiles and launches, and Tally::Runtime, which
# only loads and launches GPU code. A program links one of them.
include(${CMAKE_CURRENT_LIST_DIR}/TallyTargets.cmake)

# The component MPI adds Tally::MPI, for tally/Mpi.h. It has no library of its
# own, so it suits whichever MPI the caller finds.
if(MPI IN_LIST Tally_FIND_COMPONENTS)
  find_package(MPI QUIET COMPONENTS CXX)
  set(Tally_MPI_FOUND ${MPI_CXX_FOUND})
  if(Tally_MPI_FOUND AND NOT TARGET Tally::MPI)
    add_library(Tally::MPI INTERFACE IMPORTED)
    target_link_libraries(Tally::MPI INTERFACE Tally::Tally MPI::MPI_CXX)
  endif()
endif()

foreach(_tally_component IN LISTS Tally_FIND_COMPONENTS)
  if(Tally_FIND_REQUIRED_${_tally_component} AND NOT Tally_${_tally_component}_FOUND)
    set(Tally_FOUND FALSE)
    set(Tally_NOT_FOUND_MESSAGE "The component ${_tally_component} is missing. \
Tally's only component is MPI, which needs find_package(MPI) to succeed.")
  endif()
endforeach()
unset(_tally_component)
