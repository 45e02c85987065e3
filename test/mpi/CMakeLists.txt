# Without MPI, lit reports this folder's tests as skipped.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  return()
endif()

add_executable(tally-mpi-tests Main.cpp OpTest.cpp ReduceTest.cpp)
target_link_libraries(tally-mpi-tests PRIVATE Tally GTest::gtest MPI::MPI_CXX)
# GoogleTest's macros are slow to optimise, and the work is done in the library.
target_compile_options(tally-mpi-tests PRIVATE -O0)

# The example, here too so that it is linted.
add_executable(across_ranks ${PROJECT_SOURCE_DIR}/examples/mpi/across_ranks.cpp)
target_link_libraries(across_ranks PRIVATE Tally MPI::MPI_CXX)
set_target_properties(across_ranks PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
