# Builds by itself against an installed Tally:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   mpiexec -n 3 build/across_ranks

cmake_minimum_required(VERSION 3.25)
project(TallyMpiExample LANGUAGES CXX)

set(MPI_CXX_SKIP_MPICXX ON) # MPI's old C++ bindings are not needed.
find_package(Tally REQUIRED COMPONENTS MPI)

add_executable(across_ranks across_ranks.cpp)
target_link_libraries(across_ranks PRIVATE Tally::MPI)
